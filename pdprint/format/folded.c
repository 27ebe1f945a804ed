/* A line for each stack, as flame graph tools read them: comm;root;...;leaf PERIOD. */
#include <stdlib.h>

#include "pdprint/format/format.h"

enum { STRIDE = 32 }; /* a name that is no longer is copied with no call and no loop */

/* A name with the semicolon after it. */
struct piece {
	size_t end, size; /* in the folder's text; size is 0 until it is first needed */
};

struct folder {
	struct names names;
	struct stacks stacks;
	struct piece *pieces;  /* by rank */
	struct pd_buffer text; /* it starts with STRIDE spare bytes */
	struct pd_buffer line; /* filled from its end */
};

void folded_escape(struct pd_buffer *out, const char *text)
{
	size_t start = out->size;

	pd_put_escaped(out, text);
	for (; start < out->size; start++)
		if (out->data[start] == ';')
			out->data[start] = ':';
}

static void make_piece(struct folder *f, uint32_t rank)
{
	size_t start = f->text.size;

	folded_escape(&f->text, f->names.ranked[rank].text);
	put_char(&f->text, ';');
	f->pieces[rank] = (struct piece){ .end = f->text.size, .size = f->text.size - start };
}

/* Add at least `more` bytes before the line's start; returns how many. */
static size_t widen(struct pd_buffer *line, size_t more)
{
	size_t size = line->size;

	pd_extend(line, size + more);
	memmove(line->data + size + more, line->data, size);
	return size + more;
}

/* Nodes know their parents, so the line is written from the leaf backwards. */
static void put_stack(struct folder *f, uint32_t node, struct pd_buffer *out)
{
	const struct tree_node *nodes = f->stacks.tree.nodes.items;
	size_t at = f->line.size;

	for (; node; node = nodes[node].parent) {
		const struct piece *piece = &f->pieces[nodes[node].name];

		if (!piece->size)
			make_piece(f, nodes[node].name);

		size_t size = piece->size;
		const unsigned char *end = f->text.data + piece->end;

		if (at < size + STRIDE)
			at += widen(&f->line, size + STRIDE);
		if (size <= STRIDE)
			memcpy(f->line.data + at - STRIDE, end - STRIDE, STRIDE);
		else
			memcpy(f->line.data + at - size, end - size, size);
		at -= size;
	}
	pd_put(out, f->line.data + at, f->line.size - at - 1);
}

static void put_stacks(struct printer *p, struct folder *f, bool by_period)
{
	const struct stack *ends = f->stacks.ends.items;
	size_t count = f->stacks.ends.count;
	struct sortable *order = pd_alloc(2 * count + 1, sizeof(*order));

	for (uint32_t n = 0; n < count; n++)
		order[n] = (struct sortable){ .key = ~ends[n].total.period, .item = n };
	if (by_period)
		radix_sort(order, order + count, count);
	for (size_t i = 0; i < count; i++) {
		put_stack(f, ends[order[i].item].node, &p->text);
		put_char(&p->text, ' ');
		put_unsigned(&p->text, ~order[i].key);
		printer_end_line(p);
	}
	free(order);
}

static void folded_histogram(struct printer *p, const struct pd_hist *h)
{
	struct folder f = { 0 };
	bool *chosen = event_choose(&p->choice, h);

	names_init(&f.names, h, folded_escape);
	stacks_init(&f.stacks, h, &f.names, chosen);
	f.pieces = pd_alloc(f.names.count, sizeof(*f.pieces));
	pd_put_zeros(&f.text, STRIDE);
	pd_put_zeros(&f.line, STRIDE);
	put_stacks(p, &f, !(h->flags & PD_HIST_SAMPLES));
	stacks_free(&f.stacks);
	names_free(&f.names);
	free(chosen);
	free(f.pieces);
	free(f.text.data);
	free(f.line.data);
}

const struct format folded_format = {
	.name = "folded",
	.one_table = true,
	.escape = folded_escape,
	.histogram = folded_histogram,
};
