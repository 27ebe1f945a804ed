/* A line for each stack, as flame graph tools read them: comm;root;...;leaf PERIOD. */
#include <stdlib.h>

#include "pdprint/format/formats.h"
#include "pdprint/model/stack_tree.h"

enum { AHEAD = 4 }; /* lines between a leaf's prefetch and its use */

/* A name with the semicolon after it. */
struct escaped_name {
	size_t start, size; /* in `text` below */
};

struct folded_stacks {
	struct names names;
	struct stack_tree stacks;
	struct escaped_name *escaped; /* by rank */
	struct pd_buffer text;
};

void folded_escape(struct pd_buffer *out, const char *text)
{
	size_t start = out->size;

	pd_put_escaped(out, text);
	if (!strchr(text, ';'))
		return;
	for (; start < out->size; start++)
		if (out->data[start] == ';')
			out->data[start] = ':';
}

static void escape_names(struct folded_stacks *f)
{
	f->escaped = pd_alloc(f->names.count, sizeof(*f->escaped));
	for (uint32_t rank = 0; rank < f->names.count; rank++) {
		size_t start = f->text.size;

		folded_escape(&f->text, f->names.ranked[rank].text);
		put_char(&f->text, ';');
		f->escaped[rank] = (struct escaped_name){ start, f->text.size - start };
	}
}

/* A node knows only its parent, so the line is measured, and then written backwards. */
static void put_stack(const struct folded_stacks *f, uint32_t leaf, struct pd_buffer *out)
{
	const struct tree_node *nodes = f->stacks.tree.nodes.items;
	size_t size = 0;

	for (uint32_t n = leaf; n; n = nodes[n].parent)
		size += f->escaped[nodes[n].name].size;

	unsigned char *at = (unsigned char *)pd_extend(out, size) + size;

	for (uint32_t n = leaf; n; n = nodes[n].parent) {
		struct escaped_name name = f->escaped[nodes[n].name];

		at -= name.size;
		memcpy(at, f->text.data + name.start, name.size);
	}
	out->size--; /* the last semicolon */
}

static void put_stacks(struct printer *p, struct folded_stacks *f, bool by_period)
{
	const struct stack *ends = f->stacks.ends.items;
	size_t count = f->stacks.ends.count;
	struct sortable *order = pd_alloc(2 * count + 1, sizeof(*order));

	for (uint32_t n = 0; n < count; n++)
		order[n] = (struct sortable){ .key = ~ends[n].total.period, .item = ends[n].node };
	if (by_period)
		radix_sort(order, order + count, count);
	for (size_t i = 0; i < count; i++) {
		if (i + AHEAD < count)
			__builtin_prefetch(&f->stacks.tree.nodes.items[order[i + AHEAD].item]);
		put_stack(f, order[i].item, &p->text);
		put_char(&p->text, ' ');
		put_unsigned(&p->text, ~order[i].key);
		printer_end_line(p);
	}
	free(order);
}

static void folded_histogram(struct printer *p, const struct pd_hist *h)
{
	struct folded_stacks f = { 0 };
	bool *chosen = event_choose(&p->choice, h);

	for (size_t n = 0; n < h->rows.count; n++)
		if (chosen[h->rows.items[n].event])
			stripped_count(&p->stripped, h, &h->rows.items[n]);
	stack_tree_init(&f.stacks, h, chosen, &f.names, folded_escape);
	escape_names(&f);
	put_stacks(p, &f, !(h->flags & PD_HIST_SAMPLES));
	stack_tree_free(&f.stacks);
	names_free(&f.names);
	free(chosen);
	free(f.escaped);
	free(f.text.data);
}

const struct format folded_format = {
	.name = "folded",
	.suffixes = { ".folded", ".collapsed" },
	.histogram = folded_histogram,
};
