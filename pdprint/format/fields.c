/* A histogram as rows of named fields, in any dialect. */
#include <stdlib.h>

#include "pdprint/format/formats.h"
#include "pdprint/model/events.h"
#include "pdprint/output/field_writer.h"

static bool lists_stacks(const struct pd_hist *h)
{
	return h->flags & PD_HIST_SAMPLES && h->flags & PD_HIST_STACKS;
}

static void put_line(struct field_writer c, struct ranking *ranking, const struct line *line)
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
	for (enum latency n = 0; ranking->latency && n < LATENCIES; n++)
		field_latency(&c, ranking_distribution(ranking, line), n);
	if (ranking->children) {
		put_percent(field(&c), line->children, whole);
		put_unsigned(field(&c), line->children);
	}
	for (uint32_t column = 0; column < ranking->nr_keys; column++) {
		ranking_put_key(ranking, line, column, field(&c));
		if (!key_is_number(ranking->keys[column]))
			quote(&c);
	}
	if (lists_stacks(ranking->hist)) {
		c.dialect->stack(field(&c), ranking, &ranking->hist->rows.items[line->row]);
		if (!c.dialect->objects)
			quote(&c);
	}
	row_end(&c);
}

static void put_lines(struct printer *p, const struct pd_hist *h)
{
	const char *names[FIELDS_MAX] = { "event", "overhead", "samples", "period" };
	size_t count = 4;
	struct ranking ranking;

	ranking_init(&ranking, h, &p->opt->ranking, p->opt->format->escape);
	for (enum latency n = 0; ranking.latency && n < LATENCIES; n++)
		names[count++] = latencies[n].name;
	if (ranking.children) {
		names[count++] = "children_overhead";
		names[count++] = "children_period";
	}
	for (uint32_t column = 0; column < h->nr_keys; column++)
		names[count++] = pd_keys[h->keys[column]].name;
	if (lists_stacks(h))
		names[count] = "stack";
	name_columns(p, names);
	for (size_t position = 0; position < ranking.count; position++)
		put_line(row_begin(p, names), &ranking, ranking_line(&ranking, position));
	ranking_free(&ranking);
}

static void put_thread_counts(struct printer *p, const struct pd_hist *h)
{
	static const char *const names[] = { "event", "count", "pid", "tgid", NULL };
	size_t count;
	struct pd_thread_count *sums = thread_counts_sum(h, &count);

	name_columns(p, names);
	for (size_t n = 0; n < count; n++) {
		struct field_writer c = row_begin(p, names);

		field_text(&c, event_name(h, sums[n].event));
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
