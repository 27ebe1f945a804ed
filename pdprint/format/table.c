/* Aligned text for people, laid out as perf report --stdio and perf script lay theirs out. */
#include <inttypes.h>

#include "pdprint/format/format.h"

/* A longer cell pushes the rest of its own line aside, rather than widen every line. */
enum { COLUMN_MAX = 80 };

/* The lines of one event. */
struct table {
	struct printer *printer;
	struct view *view;
	size_t start, end;
	size_t widths[PD_KEYS];
};

static void put_cell(const struct table *t, const struct line *line, uint32_t column)
{
	const struct key *key = t->view->keys[column];
	struct pd_buffer *b = &t->printer->text;

	if (key->level) {
		struct subject subject = view_subject(t->view, line->row, line->frame);

		put_char(b, '[');
		put_char(b, key->level(&subject));
		put_text(b, "] ");
	}
	view_put_key(t->view, line, column, b);
}

static void measure(struct table *t)
{
	struct pd_buffer *b = &t->printer->text;
	size_t start = b->size;

	for (uint32_t column = 0; column < t->view->nr_keys; column++) {
		size_t widest = strlen(t->view->keys[column]->heading);

		for (size_t place = t->start; place < t->end && widest < COLUMN_MAX; place++) {
			put_cell(t, view_line(t->view, place), column);

			size_t width = text_width(b, start);
			widest = width > widest ? width : widest;
			b->size = start;
		}
		t->widths[column] = widest < COLUMN_MAX ? widest : COLUMN_MAX;
	}
}

/* Fit the cell that began at start to its column.  No line ends in blanks. */
static void align(const struct table *t, uint32_t column, size_t start)
{
	if (t->view->keys[column]->kind != KEY_TEXT)
		align_right(&t->printer->text, start, t->widths[column], ' ');
	else if (column + 1 < t->view->nr_keys)
		align_left(&t->printer->text, start, t->widths[column]);
}

static void put_title(const struct table *t, uint32_t event)
{
	const struct pd_hist *h = t->view->hist;
	const struct pd_total *total = &h->events.items[event].kept;
	struct pd_buffer *b = &t->printer->text;

	put_format(b, "# Samples: %" PRIu64 " of event '", total->samples);
	view_put_event(t->view, event, b);
	put_format(b, "'\n# Event count (approx.): %" PRIu64 "\n#\n", total->period);
}

static void put_headings(const struct table *t)
{
	struct pd_buffer *b = &t->printer->text;

	put_text(b, "# Overhead");
	for (uint32_t column = 0; column < t->view->nr_keys; column++) {
		put_text(b, "  ");

		size_t start = b->size;
		put_text(b, t->view->keys[column]->heading);
		align(t, column, start);
	}
	put_text(b, "\n# ........");
	for (uint32_t column = 0; column < t->view->nr_keys; column++) {
		put_text(b, "  ");
		put_repeated(b, '.', t->widths[column]);
	}
	put_text(b, "\n#\n");
}

static void put_line(const struct table *t, const struct line *line)
{
	struct pd_buffer *b = &t->printer->text;
	size_t start = b->size;

	put_percent(b, line->self.period, view_whole(t->view, line->event));
	put_char(b, '%');
	align_right(b, start, strlen("# Overhead"), ' ');
	for (uint32_t column = 0; column < t->view->nr_keys; column++) {
		put_text(b, "  ");
		start = b->size;
		put_cell(t, line, column);
		align(t, column, start);
	}
	printer_end_line(t->printer);
}

static void table_view(struct printer *p, struct view *view)
{
	struct table t = { .printer = p, .view = view };

	put_format(&p->text, "# Total Lost Samples: %" PRIu64 "\n#\n", view->hist->lost);
	if (!view->count)
		put_text(&p->text, "# No samples\n\n");
	for (; t.start < view->count; t.start = t.end) {
		uint32_t event = view_line(view, t.start)->event;

		t.end = view_event_end(view, event, t.start);
		measure(&t);
		put_title(&t, event);
		put_headings(&t);
		for (size_t place = t.start; place < t.end; place++)
			put_line(&t, view_line(view, place));
		printer_end_line(p);
	}
}

static void table_histogram(struct printer *p, const struct pd_hist *h)
{
	struct view view;

	view_init(&view, h, &p->opt->view, pd_put_escaped);
	table_view(p, &view);
	view_free(&view);
}

static void table_begin(struct printer *p, enum listing listing)
{
	static const char *const titles[] = {
		[LISTING_SAMPLES] =
		    "#  Tgid/Pid     CPU              Time      Period  Event: Address",
		[LISTING_STATS] = "Aggregated stats:",
		[LISTING_HEADER] = "# ========",
	};

	put_text(&p->text, titles[listing]);
	printer_end_line(p);
}

static void table_sample(struct printer *p, const struct raw_sample *sample)
{
	const struct pd_sample *s = sample->fields;
	struct pd_buffer *b = &p->text;
	size_t start = b->size;

	put_signed(b, s->pid);
	align_right(b, start, 7, ' ');
	put_char(b, '/');
	put_signed(b, s->tid);
	align_left(b, start, 15);
	start = b->size;
	if (s->cpu < 0)
		put_char(b, '-');
	else
		put_signed(b, s->cpu);
	align_right(b, start, 4, ' ');
	put_char(b, ' ');
	start = b->size;
	put_seconds(b, s->time);
	align_right(b, start, 17, ' ');
	put_char(b, ' ');
	start = b->size;
	put_unsigned(b, s->period);
	align_right(b, start, 11, ' ');
	put_text(b, "  ");
	put_text(b, sample->event);
	put_text(b, ": [");
	put_char(b, mode_letter(sample->mode));
	put_text(b, "] 0x");
	put_hex(b, s->ip);
	printer_end_line(p);
}

static void table_count(struct printer *p, const char *type, uint64_t count, uint64_t total)
{
	put_format(&p->text, "%20s events: %10" PRIu64 "  (%5.1f%%)", type, count,
		   100.0 * (double)count / (double)total);
	printer_end_line(p);
}

static void table_fact(struct printer *p, const char *name, const char *value)
{
	put_format(&p->text, "# %s : ", name);
	pd_put_escaped(&p->text, value);
	printer_end_line(p);
}

const struct format table_format = {
	.name = "table",
	.takes = TAKES_ROWS | TAKES_LAYOUT,
	.escape = pd_put_escaped,
	.histogram = table_histogram,
	.listings = &(const struct listings){ table_begin, table_sample, table_count, table_fact },
};
