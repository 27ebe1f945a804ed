#include "pdhist/merge/import.h"

#include <stdlib.h>

#include "pdhist/query/keys.h"

uint32_t import_string(struct importer *c, uint32_t n)
{
	if (n && !c->strings[n])
		c->strings[n] = pd_hist_string(c->to, pd_hist_text(c->from, n));
	return c->strings[n];
}

static uint32_t object_of(struct importer *c, uint32_t n)
{
	const struct pd_object *old = &c->from->objects.items[n];

	if (n && !c->objects[n]) {
		struct pd_object object = { .name = import_string(c, old->name),
					    .kind = old->kind };

		object.path = import_string(c, old->path);
		object.build_id = import_string(c, old->build_id);
		c->objects[n] = pd_hist_object(c->to, &object);
	}
	return c->objects[n];
}

static int compare_names(const void *left, const void *right, void *frames)
{
	const struct pd_frame *a = (const struct pd_frame *)frames + *(const uint32_t *)left;
	const struct pd_frame *b = (const struct pd_frame *)frames + *(const uint32_t *)right;

	return a->object != b->object	? PD_COMPARE(a->object, b->object)
	       : a->symbol != b->symbol ? PD_COMPARE(a->symbol, b->symbol)
					: PD_COMPARE(a->variant, b->variant);
}

/*
 * For each frame, whether to keep its function's address.  With no build-id, two inputs may have
 * different builds of one object, and the address would then split a function into two rows.  So it
 * is kept only for functions that cannot be told apart otherwise.
 */
static bool *find_addressed(const struct pd_hist *h)
{
	struct pd_frame *frames = h->frames.items;
	bool *addressed = pd_alloc(h->frames.count, sizeof(*addressed));
	uint32_t *order = pd_alloc(h->frames.count, sizeof(*order));
	size_t count = 0;

	for (uint32_t n = 0; n < h->frames.count; n++) {
		addressed[n] = h->objects.items[frames[n].object].build_id || !frames[n].symbol;
		if (!addressed[n] && frames[n].function)
			order[count++] = n;
	}
	qsort_r(order, count, sizeof(*order), compare_names, frames);
	for (size_t start = 0, end = 0; start < count;) {
		bool several = false;

		for (; end < count && !compare_names(order + start, order + end, frames); end++)
			several |= frames[order[end]].function != frames[order[start]].function;
		while (start < end)
			addressed[order[start++]] = several;
	}
	free(order);
	return addressed;
}

static uint32_t copy_frame(struct importer *c, uint32_t n, unsigned details)
{
	const struct pd_frame *old = &c->from->frames.items[n];
	struct pd_frame frame = { .flags = c->stacks ? old->flags & PD_FRAME_INLINED : 0 };

	if (c->row_filter->children && !row_filter_passes_frame(c->row_filter, n))
		frame.flags |= PD_FRAME_FILTERED;

	if (details & DETAIL_DSO)
		frame.object = object_of(c, old->object);
	if (details & DETAIL_SYMBOL) {
		frame.symbol = import_string(c, old->symbol);
		frame.variant = import_string(c, old->variant);
		frame.function = c->addressed[n] ? old->function : 0;
	}
	if (details & DETAIL_ADDR) {
		frame.addr = old->addr;
		frame.symbol_offset = old->symbol_offset;
		frame.size = frame.function ? old->size : 0;
	}
	if (details & DETAIL_FILE)
		frame.file = import_string(c, old->file);
	if (details & DETAIL_LINE)
		frame.line = old->line;
	if (c->sites) {
		frame.site_file = import_string(c, old->site_file);
		frame.site_line = old->site_line;
	}
	return pd_hist_frame(c->to, &frame);
}

uint32_t import_frame(struct importer *c, uint32_t n)
{
	return c->frames[n] ? c->frames[n] : (c->frames[n] = copy_frame(c, n, c->details));
}

uint32_t import_whole_frame(struct importer *c, uint32_t n)
{
	return c->leaves[n] ? c->leaves[n] : (c->leaves[n] = copy_frame(c, n, DETAIL_ALL));
}

static uint32_t add_callee(struct importer *c, uint32_t caller, uint32_t frame)
{
	return stack_filter_hides(&c->row_filter->stacks, frame)
		   ? caller
		   : pd_hist_node(c->to, caller, import_frame(c, frame));
}

static uint32_t node_of(struct importer *c, uint32_t n)
{
	const struct pd_node *nodes = c->from->nodes.items;

	for (uint32_t at = n; at && !c->nodes[at]; at = nodes[at].caller)
		*PD_PUSH(c->path) = at;
	while (c->path.count) {
		uint32_t at = c->path.items[--c->path.count];

		c->nodes[at] = add_callee(c, c->nodes[nodes[at].caller], nodes[at].frame);
	}
	return c->nodes[n];
}

uint32_t import_stack(struct importer *c, uint32_t n)
{
	const struct pd_node *nodes = c->from->nodes.items;
	uint32_t node = 0, end = row_filter_stack_end(c->row_filter, n);

	n = row_filter_trim_waker(c->row_filter, n);
	if (!end)
		return node_of(c, n);
	for (; n != end; n = nodes[n].caller)
		*PD_PUSH(c->path) = nodes[n].frame;
	while (c->path.count)
		node = add_callee(c, node, c->path.items[--c->path.count]);
	return node;
}

void importer_init(struct importer *c)
{
	c->strings = pd_alloc(c->from->strings.count, sizeof(uint32_t));
	c->objects = pd_alloc(c->from->objects.count, sizeof(uint32_t));
	c->frames = pd_alloc(c->from->frames.count, sizeof(uint32_t));
	c->leaves = pd_alloc(c->from->frames.count, sizeof(uint32_t));
	c->nodes = pd_alloc(c->from->nodes.count, sizeof(uint32_t));
	c->addressed = find_addressed(c->from);
}

void importer_free(struct importer *c)
{
	free(c->strings);
	free(c->objects);
	free(c->frames);
	free(c->leaves);
	free(c->nodes);
	free(c->addressed);
	free(c->path.items);
}
