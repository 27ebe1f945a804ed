/* Tab-separated values, for scripts: one line of column names, then plain rows. */
#include "pdprint/format/format.h"

/* The text from start on names the columns: keep it only if they are not yet in force. */
static void settle_columns(struct printer *p, size_t start)
{
	const unsigned char *names = p->text.data + start;
	size_t size = p->text.size - start;

	if (size == p->columns.size && memcmp(names, p->columns.data, size) == 0) {
		p->text.size = start;
		return;
	}
	if (p->columns.size)
		pd_warn(
		    "the input's parts have different columns, so a second header line follows; "
		    "merge them with pdhist first");
	p->columns.size = 0;
	pd_put(&p->columns, names, size);
	printer_end_line(p);
}

static void tsv_line(struct printer *p, struct view *view, const struct line *line)
{
	struct pd_buffer *b = &p->text;

	view_put_event(view, line->event, b);
	put_char(b, '\t');
	put_percent(b, line->self.period, view_whole(view, line));
	put_char(b, '\t');
	put_unsigned(b, line->self.samples);
	put_char(b, '\t');
	put_unsigned(b, line->self.period);
	for (uint32_t column = 0; column < view->nr_keys; column++) {
		put_char(b, '\t');
		view_put_key(view, line, column, b);
	}
	printer_end_line(p);
}

static void tsv_view(struct printer *p, struct view *view)
{
	size_t start = p->text.size;

	put_text(&p->text, "event\toverhead\tsamples\tperiod");
	for (uint32_t column = 0; column < view->nr_keys; column++) {
		put_char(&p->text, '\t');
		put_text(&p->text, pd_key_name(view->hist->keys[column]));
	}
	settle_columns(p, start);
	for (size_t place = 0; place < view->lines.count; place++)
		tsv_line(p, view, view_line(view, place));
}

static void tsv_begin(struct printer *p, enum listing listing)
{
	static const char *const columns[] = {
		[LISTING_SAMPLES] = "event\ttime\tperiod\tpid\ttgid\tcpu\taddr",
		[LISTING_STATS] = "type\tcount",
		[LISTING_HEADER] = "name\tvalue",
	};
	size_t start = p->text.size;

	put_text(&p->text, columns[listing]);
	settle_columns(p, start);
}

static void tsv_sample(struct printer *p, const struct raw_sample *sample)
{
	const struct pd_sample *s = sample->fields;
	const int32_t numbers[] = { s->tid, s->pid, s->cpu };
	struct pd_buffer *b = &p->text;

	put_text(b, sample->event);
	put_char(b, '\t');
	put_seconds(b, s->time);
	put_char(b, '\t');
	put_unsigned(b, s->period);
	for (size_t i = 0; i < PD_COUNT(numbers); i++) {
		put_char(b, '\t');
		put_signed(b, numbers[i]);
	}
	put_text(b, "\t0x");
	put_hex(b, s->ip);
	printer_end_line(p);
}

static void tsv_count(struct printer *p, const char *type, uint64_t count, uint64_t total)
{
	(void)total;
	put_text(&p->text, type);
	put_char(&p->text, '\t');
	put_unsigned(&p->text, count);
	printer_end_line(p);
}

static void tsv_fact(struct printer *p, const char *name, const char *value)
{
	put_text(&p->text, name);
	put_char(&p->text, '\t');
	pd_put_escaped(&p->text, value);
	printer_end_line(p);
}

const struct format tsv_format = {
	.name = "tsv",
	.one_table = true,
	.view = tsv_view,
	.begin = tsv_begin,
	.sample = tsv_sample,
	.count = tsv_count,
	.fact = tsv_fact,
};
