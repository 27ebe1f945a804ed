#include "pdprint/format/fields.h"

#include <stdlib.h>

#include "pdprint/format/row.h"
#include "pdprint/model/thread_counts.h"

static bool lists_stacks(const struct pd_hist *h)
{
	return h->flags & PD_HIST_SAMPLES && h->flags & PD_HIST_STACKS;
}

static void put_line(struct cursor c, struct ranking *ranking, const struct line *line)
{
	uint64_t whole = ranking_whole(ranking, line->event);

	ranking_put_event(ranking, line->event, field(&c));
	quote(&c);
	if (ranking->per_sample) /* the whole is not known until the listing ends */
		field_absent(&c);
	else
		put_percent(field(&c), line->self.period, whole);
	put_unsigned(field(&c), line->self.samples);
	put_unsigned(field(&c), line->self.period);
	if (ranking->children) {
		put_percent(field(&c), line->children, whole);
		put_unsigned(field(&c), line->children);
	}
	for (uint32_t column = 0; column < ranking->nr_keys; column++) {
		ranking_put_key(ranking, line, column, field(&c));
		if (!key_is_number(ranking->keys[column]))
			quote(&c);
	}
	if (lists_stacks(ranking->hist))
		c.dialect->stack(field(&c), ranking, &ranking->hist->rows.items[line->row]);
	row_end(&c);
}

static void put_lines(struct printer *p, const struct pd_hist *h)
{
	const char *names[FIELDS_MAX] = { "event", "overhead", "samples", "period" };
	size_t count = 4;
	struct ranking ranking;

	ranking_init(&ranking, h, &p->opt->ranking, p->opt->format->escape);
	if (ranking.children) {
		names[count++] = "children_overhead";
		names[count++] = "children_period";
	}
	for (uint32_t column = 0; column < h->nr_keys; column++)
		names[count++] = pd_keys[h->keys[column]].name;
	if (lists_stacks(h))
		names[count] = "stack";
	name_columns(p, names);
	for (size_t place = 0; place < ranking.count; place++)
		put_line(row_begin(p, names), &ranking, ranking_line(&ranking, place));
	ranking_free(&ranking);
}

static void put_thread_counts(struct printer *p, const struct pd_hist *h)
{
	static const char *const names[] = { "event", "count", "pid", "tgid", NULL };
	size_t count;
	struct pd_thread_count *sums = thread_counts_sum(h, &count);

	name_columns(p, names);
	for (size_t n = 0; n < count; n++) {
		struct cursor c = row_begin(p, names);

		field_text(&c, pd_hist_text(h, h->events.items[sums[n].event].name));
		put_unsigned(field(&c), sums[n].value);
		put_signed(field(&c), sums[n].pid);
		put_signed(field(&c), sums[n].tgid);
		row_end(&c);
	}
	free(sums);
}

void fields_histogram(struct printer *p, const struct pd_hist *h)
{
	if (p->opt->threads)
		put_thread_counts(p, h);
	else
		put_lines(p, h);
}

void fields_counter(struct printer *p, const struct counter_line *line)
{
	/* Without pdrecord -r, the list ends before "runs". */
	const char *const names[] = { "event",	"time",	   "count",   "unit",
				      "raw",	"enabled", "running", line->runs ? "runs" : NULL,
				      "spread", NULL };

	name_columns(p, names);

	struct cursor c = row_begin(p, names);

	field_text(&c, line->event);
	put_seconds(field(&c), line->time);
	if (line->count)
		put_text(field(&c), line->count);
	else
		field_absent(&c);
	field_text(&c, line->unit);
	put_unsigned(field(&c), line->raw.value);
	put_unsigned(field(&c), line->raw.enabled);
	put_unsigned(field(&c), line->raw.running);
	if (line->runs)
		put_unsigned(field(&c), line->runs);
	if (line->runs > 1 && line->count)
		put_format(field(&c), "%.2f", spread_percent(line->spread));
	else if (line->runs)
		field_absent(&c);
	row_end(&c);
}

static const char *const listed[][8] = {
	[LISTING_SAMPLES] = { "event", "time", "period", "pid", "tgid", "cpu", "addr" },
	[LISTING_STATS] = { "type", "count" },
	[LISTING_HEADER] = { "name", "value" },
};

static void fields_begin(struct printer *p, enum listing listing)
{
	name_columns(p, listed[listing]);
}

static void fields_sample(struct printer *p, const struct raw_sample *sample)
{
	const struct pd_sample *s = sample->fields;
	struct cursor c = row_begin(p, listed[LISTING_SAMPLES]);

	put_text(field(&c), sample->event);
	quote(&c);
	put_seconds(field(&c), s->time);
	put_unsigned(field(&c), s->period);
	put_signed(field(&c), s->tid);
	put_signed(field(&c), s->pid);
	put_signed(field(&c), s->cpu);
	put_text(field(&c), "0x");
	put_hex(&p->text, s->ip);
	quote(&c);
	row_end(&c);
}

static void fields_count(struct printer *p, const char *type, uint64_t count, uint64_t total)
{
	struct cursor c = row_begin(p, listed[LISTING_STATS]);

	(void)total;
	field_text(&c, type);
	put_unsigned(field(&c), count);
	row_end(&c);
}

static void fields_fact(struct printer *p, const char *name, const char *value)
{
	struct cursor c = row_begin(p, listed[LISTING_HEADER]);

	field_text(&c, name);
	field_text(&c, value);
	row_end(&c);
}

const struct listings fields_listings = { fields_begin, fields_sample, fields_count, fields_fact };
