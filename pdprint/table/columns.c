/* Chooses a table's columns and their widths, and writes its cells. */
#include "pdprint/table/table.h"

/* A longer cell pushes the rest of its own line aside, rather than widen every line. */
enum { COLUMN_MAX = 80 };
enum { SHARE_WIDTH = 8, COUNT_WIDTH = 12, TIME_WIDTH = 7, NARROWEST = 10, GAP = 2 };

struct figure {
	const char *heading;
	enum { CHILDREN, SELF, MODE, SAMPLES, PERIOD, LATENCY } kind;
	uint16_t mode; /* or which latency */
};

static const struct figure figures[] = {
	{ "Children", CHILDREN, 0 },
	{ "Overhead", SELF, 0 },
	{ "sys", MODE, PERF_RECORD_MISC_KERNEL },
	{ "usr", MODE, PERF_RECORD_MISC_USER },
	{ "guest sys", MODE, PERF_RECORD_MISC_GUEST_KERNEL },
	{ "guest usr", MODE, PERF_RECORD_MISC_GUEST_USER },
	{ "Samples", SAMPLES, 0 },
	{ "Period", PERIOD, 0 },
	{ NULL, LATENCY, LATENCY_MEAN },
	{ NULL, LATENCY, LATENCY_P50 },
	{ NULL, LATENCY, LATENCY_P90 },
	{ NULL, LATENCY, LATENCY_P99 },
	{ NULL, LATENCY, LATENCY_MAX },
};

static bool is_count(const struct figure *f)
{
	return f->kind == SAMPLES || f->kind == PERIOD;
}

static uint64_t figure_of(const struct ranking *ranking, const struct figure *f,
			  const struct line *line)
{
	if (!line)
		return 0;
	switch (f->kind) {
	case CHILDREN:
		return line->children;
	case MODE:
		return ranking->modes.items[ranking_number(ranking, line)].period[f->mode];
	case SAMPLES:
		return line->self.samples;
	default:
		return line->self.period;
	}
}

static void put_key(const struct table *t, uint32_t number, const struct line *line)
{
	enum pd_key key = t->ranking->keys[number];
	struct pd_buffer *b = &t->printer->text;

	if (pd_keys[key].type == PD_TYPE_FUNCTION) {
		struct row_view view = ranking_row_view(t->ranking, line->row, line->frame);

		put_char(b, '[');
		put_char(b, key_level(key, &view));
		put_text(b, "] ");
	}
	ranking_put_key(t->ranking, line, number, b);
}

static void put_latency(const struct table *t, const struct column *c, const struct line *line)
{
	const struct pd_distribution *d =
	    ranking_distribution(t->ranking, ranking_peer(t->ranking, line, c->number));
	const struct options *opt = t->printer->opt;

	if (!d)
		put_text(&t->printer->text, opt->separator ? "" : "-");
	else if (opt->separator || opt->nanoseconds)
		put_unsigned(&t->printer->text, latency_of(d, c->figure->mode));
	else
		put_duration(&t->printer->text, latency_of(d, c->figure->mode));
}

double column_put(const struct table *t, const struct column *c, const struct line *line)
{
	struct pd_buffer *b = &t->printer->text;

	if (!c->figure) {
		put_key(t, c->number, line);
		return 0;
	}
	if (c->figure->kind == LATENCY) {
		put_latency(t, c, line);
		return 0;
	}

	uint64_t value =
	    figure_of(t->ranking, c->figure, ranking_peer(t->ranking, line, c->number));
	uint64_t whole = ranking_whole(t->ranking, c->number);

	if (is_count(c->figure)) {
		put_unsigned(b, value);
		return 0;
	}
	put_percent(b, value, whole);
	put_char(b, '%');
	return percent_of(value, whole);
}

static bool has_latency(const struct table *t, uint32_t event)
{
	return t->ranking->latency &&
	       pd_has_durations(t->ranking->hist->events.items[event].timing);
}

static bool is_wanted(const struct table *t, const struct figure *f)
{
	const struct options *opt = t->printer->opt;

	switch (f->kind) {
	case CHILDREN:
		return t->ranking->children;
	case MODE:
		return opt->ranking.modes &&
		       (f->mode < PERF_RECORD_MISC_GUEST_KERNEL || t->ranking->has_guests);
	case SAMPLES:
		return opt->show_samples || (has_latency(t, t->event) && !opt->separator);
	case PERIOD:
		return opt->show_period;
	default:
		return true;
	}
}

static void add_figure(struct table *t, const struct figure *f)
{
	uint32_t event = t->event;

	do {
		if (f->kind == LATENCY && !has_latency(t, event))
			continue;
		*PD_PUSH(t->columns) = (struct column){
			.heading = f->kind == LATENCY ? latencies[f->mode].heading
				   : f->kind == SELF && t->ranking->children ? "Self"
									     : f->heading,
			.figure = f,
			.number = event,
			.width = f->kind == LATENCY ? TIME_WIDTH
				 : is_count(f)	    ? COUNT_WIDTH
						    : SHARE_WIDTH,
			.right = true,
		};
	} while ((event = t->ranking->events[event].next));
}

/*
 * A key with one value moves to the title.  The values are checked, since a merged histogram may
 * have several after all.  At least one column stays.
 */
static uint32_t keys_to_hide(const struct table *t)
{
	const struct ranking *ranking = t->ranking;
	uint32_t hidden = 0;

	for (uint32_t n = 0; n < ranking->nr_keys; n++) {
		bool single = ranking->hist->single_keys >> ranking->hist->keys[n] & 1 ||
			      ranking->hist->keys[n] == PD_KEY_TIME;

		for (size_t position = t->start + 1; single && position < t->end; position++)
			single = ranking_value(ranking, ranking_line(ranking, position), n) ==
				 ranking_value(ranking, ranking_line(ranking, t->start), n);
		if (single)
			hidden |= 1U << n;
	}
	return hidden == (1U << ranking->nr_keys) - 1 ? 0 : hidden;
}

/* Widen c to hold the text from start on, and remove that text. */
static void make_room(struct column *c, struct pd_buffer *b, size_t start)
{
	size_t width = text_width(b, start);

	c->width = width > c->width ? width : c->width;
	b->size = start;
}

static void measure(const struct table *t, struct column *c, size_t most)
{
	struct pd_buffer *b = &t->printer->text;
	size_t start = b->size;

	put_text(b, c->heading);
	make_room(c, b, start);
	if (c->figure && t->is_group) {
		ranking_put_event(t->ranking, c->number, b);
		make_room(c, b, start);
	}
	if (c->figure && !is_count(c->figure) && c->figure->kind != LATENCY)
		return;
	for (size_t position = t->start; position < t->end && c->width < most; position++) {
		column_put(t, c, ranking_line(t->ranking, position));
		make_room(c, b, start);
	}
	c->width = c->width < most ? c->width : most;
}

/* Narrow the widest columns of names until a line fits. */
static void fit(struct table *t, size_t room)
{
	size_t used = 0;

	for (size_t n = 0; n < t->columns.count; n++)
		used += GAP + t->columns.items[n].width;
	for (; used > room; used--) {
		struct column *widest = NULL;

		for (struct column *c = t->columns.items; c < t->columns.items + t->columns.count;
		     c++)
			if (!c->right && c->width > (widest ? widest->width : NARROWEST))
				widest = c;
		if (!widest)
			break;
		widest->width--;
	}
	for (struct column *c = t->columns.items; c < t->columns.items + t->columns.count; c++) {
		if (c->right)
			continue;

		enum pd_key key = t->ranking->keys[c->number];

		c->cut_mark = "...";
		c->shortens = pd_keys[key].type == PD_TYPE_FUNCTION || key == PD_KEY_PARENT;
	}
}

static void set_widths(struct table *t)
{
	const struct options *opt = t->printer->opt;
	size_t room = opt->nr_widths ? 0 : t->printer->terminal.width;

	for (size_t n = 0, kinds = 0; n < t->columns.count; n++) {
		struct column *c = &t->columns.items[n];

		kinds += !c->figure || c->number == t->event; /* members go with their leader */
		if (kinds <= opt->nr_widths && opt->widths[kinds - 1]) {
			c->width = opt->widths[kinds - 1];
			c->cut_mark = c->right ? NULL : ""; /* a number is never cut */
		} else {
			measure(t, c, room > COLUMN_MAX ? room : COLUMN_MAX);
		}
	}
	if (room)
		fit(t, room);
}

void columns_choose(struct table *t)
{
	t->is_group = t->ranking->events[t->event].next;
	t->hidden_keys = keys_to_hide(t);
	t->columns.count = 0;
	for (size_t n = 0; n < PD_COUNT(figures); n++)
		if (is_wanted(t, &figures[n]))
			add_figure(t, &figures[n]);
	for (uint32_t n = 0; n < t->ranking->nr_keys; n++) {
		enum pd_key key = t->ranking->keys[n];

		if (!(t->hidden_keys >> n & 1))
			*PD_PUSH(t->columns) = (struct column){ .heading = pd_keys[key].heading,
								.number = n,
								.right = key_aligns_right(key) };
	}
	if (!t->printer->opt->separator)
		set_widths(t);
}
