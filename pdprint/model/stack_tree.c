#include "pdprint/model/stack_tree.h"

#include <stdlib.h>

#include "pdprint/base/radix.h"
#include "pdprint/model/total.h"

struct builder {
	struct stack_tree *stacks;
	const struct pd_hist *hist;
	const uint32_t *frame_names;
	uint32_t *inserted; /* maps the histogram's nodes to ours; stale unless above the base */
	PD_ARRAY(uint32_t) path;
};

/* The string that stands for each frame. */
static uint32_t *name_frames(const struct pd_hist *h)
{
	uint32_t *strings = pd_alloc(h->frames.count, sizeof(*strings));
	bool symbols = h->flags & PD_HIST_STACKS || pd_hist_has_key(h, PD_KEY_SYMBOL) ||
		       pd_hist_has_key(h, PD_KEY_SYMBOL_TO);

	for (size_t n = 0; n < h->frames.count; n++) {
		const struct pd_frame *f = &h->frames.items[n];

		strings[n] = symbols ? f->symbol : h->objects.items[f->object].name;
	}
	return strings;
}

/* Insert a row's stack below base, and return its node.  Rows of one base must come together. */
static uint32_t insert_stack(struct builder *b, uint32_t base, const struct pd_row *row)
{
	const struct pd_node *nodes = b->hist->nodes.items;
	struct tree *tree = &b->stacks->tree;
	uint32_t n = row->stack;

	if (!n)
		return tree_child(tree, base, b->frame_names[row->frame]);
	for (; n && b->inserted[n] <= base; n = nodes[n].caller)
		*PD_PUSH(b->path) = n;

	uint32_t node = n ? b->inserted[n] : base;

	while (b->path.count) {
		n = b->path.items[--b->path.count];
		node = b->inserted[n] = tree_child(tree, node, b->frame_names[nodes[n].frame]);
	}
	return node;
}

/* Gives the node of each row, or 0 for a row that does not count. */
static uint32_t *insert_rows(struct stack_tree *s, const struct pd_hist *h,
			     const struct stack_names *names, const bool *chosen)
{
	struct builder b = { .stacks = s,
			     .hist = h,
			     .frame_names = names->frames,
			     .inserted = pd_alloc(h->nodes.count, sizeof(*b.inserted)) };
	struct sortable *order = pd_alloc(2 * h->rows.count + 1, sizeof(*order));
	uint32_t *nodes = pd_alloc(h->rows.count + 1, sizeof(*nodes));
	size_t count = 0;

	for (uint32_t n = 0; n < h->rows.count; n++) {
		const struct pd_row *row = &h->rows.items[n];

		if (chosen[row->event] && frame_counts(h, row->frame))
			order[count++] =
			    (struct sortable){ names->comms ? names->comms[row->comm] : 0, n };
	}
	radix_sort(order, order + count, count);
	for (size_t i = 0; i < count; i++) {
		uint32_t base = names->comms ? tree_child(&s->tree, 0, (uint32_t)order[i].key) : 0;

		nodes[order[i].item] = insert_stack(&b, base, &h->rows.items[order[i].item]);
	}
	free(order);
	free(b.inserted);
	free(b.path.items);
	return nodes;
}

static void order_ends(struct stack_tree *s)
{
	struct stack *met = s->ends.items;

	s->ends = (typeof(s->ends)){ 0 };
	for (uint32_t n = 0; met && (n = tree_next(&s->tree, n));) {
		struct tree_node *node = &s->tree.nodes.items[n];

		if (node->item) {
			*PD_PUSH(s->ends) = met[node->item - 1];
			node->item = (uint32_t)s->ends.count;
		}
	}
	free(met);
}

void stack_tree_init_named(struct stack_tree *s, const struct pd_hist *h,
			   const struct stack_names *names, const bool *chosen)
{
	*s = (struct stack_tree){ 0 };
	tree_init(&s->tree, h->nodes.count);

	uint32_t *nodes = insert_rows(s, h, names, chosen);

	for (size_t n = 0; n < h->rows.count; n++) {
		const struct pd_row *row = &h->rows.items[n];
		struct tree_node *node = &s->tree.nodes.items[nodes[n]];

		if (!nodes[n])
			continue;
		if (!node->item || h->flags & PD_HIST_SAMPLES) {
			*PD_PUSH(s->ends) = (struct stack){ .node = nodes[n] };
			node->item = (uint32_t)s->ends.count;
		}
		total_add(&s->ends.items[node->item - 1].total, total_of_row(row));
	}
	free(nodes);
	tree_sort(&s->tree, NULL);
	if (!(h->flags & PD_HIST_SAMPLES))
		order_ends(s);
}

void stack_tree_init(struct stack_tree *s, const struct pd_hist *h, const bool *chosen,
		     struct names *names, escape_fn *escape)
{
	uint32_t *frames = name_frames(h);
	bool *shown = pd_alloc(h->strings.count, sizeof(*shown));

	for (size_t n = 0; n < h->frames.count; n++)
		shown[frames[n]] = true;
	for (size_t n = 0; n < h->rows.count; n++)
		shown[h->rows.items[n].comm] = true;
	names_init(names, h, shown, escape);
	for (size_t n = 0; n < h->frames.count; n++)
		frames[n] = names->rank[frames[n]];
	stack_tree_init_named(
	    s, h,
	    &(struct stack_names){ frames, pd_hist_has_key(h, PD_KEY_COMM) ? names->rank : NULL },
	    chosen);
	free(shown);
	free(frames);
}

void stack_tree_free(struct stack_tree *s)
{
	tree_free(&s->tree);
	free(s->ends.items);
}
