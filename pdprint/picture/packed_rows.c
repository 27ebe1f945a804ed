/*
 * Each packed row names a node in each of three prefix trees.  In "calls" a node is a box of the
 * flame graph.  In "paths" it is a line of the table, so that the script can find a line's total
 * without knowing the keys.  In "sites" it is a call site with a source line.  Rows are ordered by
 * stack and written a column at a time, run-length encoded.  packed_rows.js reads them.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "pdprint/picture/markup.h"
#include "pdprint/picture/picture.h"

enum column {
	CALL,
	PATH,
	LINE,
	SAMPLES,
	PERIOD,
	COMMAND,
	THREAD,
	STATE,
	SLICE,
	LOCATION,
	SITE,
	COLUMNS
};

/* A number is written in base MORE, lowest digit first, until what is left is below LAST. */
enum { MORE = 29, FIRST_MORE = '?', LAST = 34, FIRST_LAST = ']' };

enum { AHEAD = 8 }; /* rows between a prefetch and its use */

struct packed_row {
	uint32_t row, line, call, path, site;
};

struct packer {
	struct ranking *ranking;
	const struct stack_names *labels;
	const struct detail *detail;
	uint32_t *positions; /* by line: 1 + its position among the event's */
	struct tree calls, paths, sites;
	PD_ARRAY(struct packed_row) rows;
	PD_ARRAY(uint32_t) frames; /* of one stack, innermost first */
};

static void put_packed(struct pd_buffer *out, uint64_t number)
{
	for (; number >= LAST; number /= MORE)
		put_char(out, (char)(FIRST_MORE + number % MORE));
	put_char(out, (char)(FIRST_LAST + number));
}

/* 1 + the position of the line that a row gives with that frame, or 0 if it is filtered out. */
static uint32_t line_of(struct packer *p, uint32_t row, uint32_t frame)
{
	if (!frame_counts(p->ranking->hist, frame))
		return 0;
	return p->positions[ranking_line_of(p->ranking, row, frame)];
}

static uint32_t extend_path(struct packer *p, uint32_t path, uint32_t line)
{
	return line ? tree_child(&p->paths, path, line - 1) : path;
}

/* A waker's frames have boxes, but no lines or sites: the time is not theirs. */
static struct packed_row add_row(struct packer *p, uint32_t n)
{
	const struct pd_hist *h = p->ranking->hist;
	const struct pd_row *row = &h->rows.items[n];
	uint32_t own = line_of(p, n, row->frame);
	struct packed_row packed = { .row = n, .line = own };
	uint32_t own_stack = pd_without_waker(p->ranking->wakeups, row->stack);
	size_t wakers = 0;
	bool met = false;

	for (uint32_t node = row->stack; node; node = h->nodes.items[node].caller) {
		wakers = node == own_stack ? p->frames.count : wakers;
		*PD_PUSH(p->frames) = h->nodes.items[node].frame;
	}
	if (!row->stack)
		*PD_PUSH(p->frames) = row->frame;
	if (own && p->labels->comms && pd_hist_has_key(h, PD_KEY_COMM))
		packed.call = tree_child(&p->calls, 0, p->labels->comms[row->comm]);
	while (p->frames.count) {
		uint32_t frame = p->frames.items[--p->frames.count];

		if (own)
			packed.call = tree_child(&p->calls, packed.call, p->labels->frames[frame]);
		if (p->frames.count < wakers && (p->frames.count || !frame_is_state(h, frame)))
			continue;

		uint32_t line = p->ranking->children ? line_of(p, n, frame) : 0;

		if (own && p->detail && h->frames.items[frame].site_line)
			packed.site =
			    tree_child(&p->sites, packed.site, p->detail->locations[frame] - 1);
		packed.path = extend_path(p, packed.path, line);
		met |= line == own;
	}
	packed.path = extend_path(p, packed.path, met ? 0 : own);
	return packed;
}

static void add_rows(struct packer *p, uint32_t event)
{
	const struct pd_hist *h = p->ranking->hist;
	struct sortable *order = pd_alloc(2 * h->rows.count + 1, sizeof(*order));
	struct packed_row packed = { 0 };
	size_t count = 0;

	for (uint32_t n = 0; n < h->rows.count; n++) {
		const struct pd_row *row = &h->rows.items[n];

		if (row->event == event)
			order[count++] = (struct sortable){
				(uint64_t)row->stack << 32 | line_of(p, n, row->frame), n
			};
	}
	radix_sort(order, order + count, count);
	for (size_t i = 0; i < count; i++) {
		uint64_t key = order[i].key;

		/* The same stack and the same line lead to the same nodes. */
		if (!i || key != order[i - 1].key || !(key >> 32) || !(uint32_t)key)
			packed = add_row(p, order[i].item);
		packed.row = order[i].item;
		*PD_PUSH(p->rows) = packed;
	}
	free(order);
}

/*
 * Write each node in preorder as twice its name, plus 1 if the number of levels to go up first
 * follows.  Each node's item becomes its index in that walk.
 */
static void put_tree(struct tree *tree, const char *field, struct pd_buffer *out)
{
	struct tree_node *nodes = tree->nodes.items;

	tree_sort(tree, NULL);
	put_format(out, ",\"%s\":\"", field);
	for (uint32_t node = 0, next, count = 0; (next = tree_next(tree, node)); node = next) {
		uint32_t ups = 0;

		for (; node != nodes[next].parent; node = nodes[node].parent)
			ups++;
		put_packed(out, 2 * (uint64_t)nodes[next].name + (ups > 0));
		if (ups)
			put_packed(out, ups);
		nodes[next].item = ++count;
	}
	put_char(out, '"');
}

/* Order the rows as the walk of "calls" does, so that the script reads its arrays in sequence. */
static void order_rows(struct packer *p)
{
	size_t count = p->rows.count;
	struct packed_row *met = p->rows.items;
	struct sortable *order = pd_alloc(2 * count + 1, sizeof(*order));

	for (uint32_t n = 0; n < count; n++)
		order[n] = (struct sortable){ p->calls.nodes.items[met[n].call].item, n };
	radix_sort(order, order + count, count);
	p->rows = (typeof(p->rows)){ 0 };
	for (size_t i = 0; i < count; i++)
		*PD_PUSH(p->rows) = met[order[i].item];
	free(order);
	free(met);
}

static uint64_t value_of(struct packer *p, const struct packed_row *packed, enum column column)
{
	const struct pd_row *row = &p->ranking->hist->rows.items[packed->row];

	switch (column) {
	case CALL:
		return p->calls.nodes.items[packed->call].item;
	case PATH:
		return p->paths.nodes.items[packed->path].item;
	case LINE:
		return packed->line;
	case SAMPLES:
		return row->samples;
	case PERIOD:
		return row->period;
	case COMMAND:
		return p->labels->comms ? 1 + p->labels->comms[row->comm] / 2 : 0;
	case THREAD:
		return p->detail->threads[packed->row];
	case STATE:
		return row->state;
	case SLICE:
		return (row->time - p->detail->origin) / p->detail->slice;
	case SITE:
		return p->sites.nodes.items[packed->site].item;
	default:
		return p->detail->locations[row->frame] - 1;
	}
}

static void put_repeats(struct pd_buffer *out, uint64_t repeats)
{
	if (repeats > 1)
		put_packed(out, 0);
	if (repeats)
		put_packed(out, repeats);
}

struct column_writer {
	struct pd_buffer text;
	uint64_t before, repeats;
};

/* A number is 2 + the value, or 1 for the value before, or 0 and then how often that repeats. */
static void put_value(struct column_writer *w, uint64_t value)
{
	if (value == w->before) {
		w->repeats++;
		return;
	}
	put_repeats(&w->text, w->repeats);
	put_packed(&w->text, value < UINT64_MAX - 2 ? value + 2 : UINT64_MAX);
	w->before = value;
	w->repeats = 0;
}

/* The rows lie all over memory, so each is fetched once for all the columns. */
static void put_columns(struct packer *p, enum column count, struct pd_buffer *out)
{
	struct column_writer writers[COLUMNS] = { 0 };

	for (size_t i = 0; i < p->rows.count; i++) {
		const struct pd_row *ahead =
		    &p->ranking->hist->rows
			 .items[p->rows.items[MIN(i + AHEAD, p->rows.count - 1)].row];

		__builtin_prefetch(ahead);
		__builtin_prefetch(&ahead->mode);
		for (enum column column = CALL; column < count; column++)
			put_value(&writers[column], value_of(p, &p->rows.items[i], column));
	}
	for (struct column_writer *w = writers; w < writers + count; w++) {
		put_repeats(&w->text, w->repeats);
		put_comma(out);
		put_char(out, '"');
		pd_put(out, w->text.data, w->text.size);
		put_char(out, '"');
		free(w->text.data);
	}
}

/* For each row that has one: the row's index, the sum, minimum and maximum, and the buckets. */
static void put_distributions(struct packer *p, struct pd_buffer *out)
{
	const struct pd_hist *h = p->ranking->hist;

	put_text(out, ",\"durations\":[");
	for (size_t i = 0; p->ranking->latency && i < p->rows.count; i++) {
		uint32_t number = h->rows.items[p->rows.items[i].row].distribution;

		if (!number)
			continue;

		const struct pd_distribution *d = &h->distributions.items[number - 1];
		const uint64_t head[] = { i, d->sum, d->min, d->max, d->buckets.count };

		for (size_t n = 0; n < PD_COUNT(head); n++)
			put_item(out, head[n]);
		for (size_t n = 0; n < d->buckets.count; n++) {
			put_item(out, d->buckets.items[n].number);
			put_item(out, d->buckets.items[n].count);
		}
	}
	put_char(out, ']');
}

void packed_rows_put(struct ranking *ranking, size_t start, size_t end, uint32_t event,
		     const struct stack_names *labels, const struct detail *detail,
		     struct pd_buffer *out)
{
	struct packer p = { .ranking = ranking,
			    .labels = labels,
			    .detail = detail,
			    .positions = pd_alloc(ranking->lines.count + 1, sizeof(*p.positions)) };

	for (size_t position = start; position < end; position++)
		p.positions[ranking->order[position].item] = (uint32_t)(position - start) + 1;
	tree_init(&p.calls, 1);
	tree_init(&p.paths, 1);
	tree_init(&p.sites, 1);
	add_rows(&p, event);
	put_tree(&p.calls, "calls", out);
	put_tree(&p.paths, "paths", out);
	put_tree(&p.sites, "sites", out);
	order_rows(&p);
	put_format(out, ",\"count\":%zu,\"packed\":[", p.rows.count);
	put_columns(&p, detail ? COLUMNS : THREAD, out);
	put_char(out, ']');
	put_distributions(&p, out);
	tree_free(&p.sites);
	tree_free(&p.calls);
	tree_free(&p.paths);
	free(p.rows.items);
	free(p.frames.items);
	free(p.positions);
}
