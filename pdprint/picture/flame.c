#include "pdprint/picture/flame.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "pdprint/picture/markup.h"
#include "pdprint/web/assets.h"

enum { NODES_MAX = 50000 }; /* keeps the file's size moderate */

static void invert(struct stack_tree *s)
{
	const struct tree_node *nodes = s->tree.nodes.items;
	struct tree inverted;

	tree_init(&inverted, s->tree.nodes.count);
	for (size_t i = 0; i < s->ends.count; i++) {
		uint32_t end = 0;

		for (uint32_t n = s->ends.items[i].node; n; n = nodes[n].parent)
			end = tree_child(&inverted, end, nodes[n].name);
		s->ends.items[i].node = end;
	}
	tree_sort(&inverted, NULL);
	tree_free(&s->tree);
	s->tree = inverted;
}

/* The inverted tree of h's stacks.  A wait's begins at the frame that names its waker, if any. */
static void init_inverted(struct stack_tree *s, const struct pd_hist *h,
			  const struct stack_names *labels, const bool *chosen)
{
	uint32_t *wakeups = pd_hist_find_wakeups(h);
	struct pd_hist view = *h;

	if (wakeups) {
		view.rows.items = pd_resize(NULL, h->rows.count, sizeof(*h->rows.items));
		for (size_t n = 0; n < h->rows.count; n++) {
			view.rows.items[n] = h->rows.items[n];
			view.rows.items[n].stack =
			    pd_without_waker(wakeups, h->rows.items[n].stack);
		}
	}
	stack_tree_init_named(s, &view, labels, chosen);
	invert(s);
	if (wakeups)
		free(view.rows.items);
	free(wakeups);
}

/* The least period that is so many percent of whole. */
static uint64_t period_at(uint64_t whole, double percent)
{
	double exact = (double)whole * percent / 100;

	return exact < (double)whole ? (uint64_t)ceil(exact) : whole;
}

void flame_init(struct flame *f, const struct pd_hist *h, const struct stack_names *labels,
		const bool *chosen, const struct options *opt)
{
	struct stack_tree s;

	if (opt->inverted)
		init_inverted(&s, h, labels, chosen);
	else
		stack_tree_init_named(&s, h, labels, chosen);
	*f = (struct flame){ .tree = s.tree,
			     .totals = pd_alloc(s.tree.nodes.count, sizeof(*f->totals)) };
	for (size_t i = 0; i < s.ends.count; i++)
		total_add(&f->totals[s.ends.items[i].node], s.ends.items[i].total);
	for (size_t n = f->tree.nodes.count - 1; n; n--)
		total_add(&f->totals[f->tree.nodes.items[n].parent], f->totals[n]);
	for (size_t n = 0; n < h->events.count; n++)
		if (chosen[n])
			f->whole += total_of(&h->events.items[n], opt->ranking.absolute)->period;
	f->kept = flame_threshold(f, period_at(f->whole, opt->ranking.percent_limit), NODES_MAX);
	free(s.ends.items);
}

void flame_free(struct flame *f)
{
	tree_free(&f->tree);
	free(f->totals);
}

uint64_t *flame_match(const struct flame *f, const struct flame *baseline, uint64_t *gone)
{
	const struct tree_node *ours = f->tree.nodes.items, *theirs = baseline->tree.nodes.items;
	uint64_t *before = pd_alloc(f->tree.nodes.count, sizeof(*before));
	uint32_t *matches = pd_alloc(f->tree.nodes.count, sizeof(*matches));

	*gone = 0;
	for (uint32_t parent = 0; parent < f->tree.nodes.count; parent++) {
		uint32_t n = ours[parent].child;

		if (parent && !matches[parent])
			continue;
		before[parent] = baseline->totals[matches[parent]].period;
		for (uint32_t old = theirs[matches[parent]].child; old; old = theirs[old].sibling) {
			while (n && ours[n].name < theirs[old].name)
				n = ours[n].sibling;
			if (n && ours[n].name == theirs[old].name)
				matches[n] = old;
			else
				*gone += baseline->totals[old].period;
		}
	}
	free(matches);
	return before;
}

uint64_t flame_threshold(const struct flame *f, uint64_t least, size_t most)
{
	uint64_t whole = f->totals[0].period;

	for (;;) {
		size_t count = 0;

		for (uint32_t n = 0; count <= most && (n = flame_next(f, n, least));)
			count++;
		if (count <= most || least > whole / 2)
			return least;
		least += least / 4 + 1 + whole / (1 << 24);
	}
}

uint32_t flame_next(const struct flame *f, uint32_t node, uint64_t least)
{
	node = tree_next(&f->tree, node);
	while (node && f->totals[node].period < least)
		node = tree_step(&f->tree, node, false);
	return node;
}

/* What ends at a node, or in children too small to be listed. */
static struct pd_total own_total(const struct flame *f, uint32_t node)
{
	const struct tree_node *nodes = f->tree.nodes.items;
	struct pd_total own = f->totals[node];

	for (uint32_t n = nodes[node].child; n; n = nodes[n].sibling) {
		if (f->totals[n].period < f->kept)
			continue;
		own.samples -= f->totals[n].samples;
		own.period -= f->totals[n].period;
	}
	return own;
}

static bool is_pruned(const struct flame *f)
{
	for (size_t n = 1; n < f->tree.nodes.count; n++)
		if (f->totals[n].period < f->kept)
			return true;
	return false;
}

void flame_put(const struct flame *f, const struct labels *labels, struct pd_buffer *out)
{
	const struct tree_node *nodes = f->tree.nodes.items;
	uint32_t node = 0;

	put_format(out, "\"whole\":%" PRIu64 ",\"cutoff\":%" PRIu64 ",\"tree\":[", f->whole,
		   is_pruned(f) ? f->kept : 0);
	do {
		uint32_t next = flame_next(f, node, f->kept), ups = 0;
		struct pd_total own = own_total(f, node);

		if (node)
			put_item(out, 2 * (uint64_t)function_of(labels, nodes[node].name)->number +
					  nodes[node].name % 2);
		for (uint32_t n = node; n != nodes[next].parent; n = nodes[n].parent)
			ups++;
		if (ups || !total_is_empty(own)) {
			put_comma(out);
			put_signed(out, -1 - (int64_t)ups);
			put_item(out, own.samples);
			put_item(out, own.period);
		}
		node = next;
	} while (node);
	put_char(out, ']');
}

void flame_put_script(struct pd_buffer *out, const char *own)
{
	put_format(out,
		   "\"use strict\";\n"
		   "const MARGIN = %d, ROW = %d, INSET = %d, LETTER_WIDTH = %g;\n"
		   "const BOXES_MAX = %d, LEVELS = %d, LEAST_SCALE = %g;\n%s%s",
		   MARGIN, ROW, INSET, LETTER_WIDTH, BOXES_MAX, LEVELS, LEAST_SCALE, flame_js, own);
}
