/* Gathers a histogram's rows into functions, each with its sampled addresses. */
#include <stdlib.h>

#include "pdprint/annotate/annotation.h"

/* A row, reduced to what tells functions and instructions apart. */
struct function_hit {
	uint32_t event, object;
	uint64_t start;
	struct hit hit;
};

static int compare_hits(const void *left, const void *right)
{
	const struct function_hit *a = left, *b = right;

	if (a->event != b->event)
		return PD_COMPARE(a->event, b->event);
	if (a->object != b->object)
		return PD_COMPARE(a->object, b->object);
	return a->start != b->start ? PD_COMPARE(a->start, b->start)
				    : PD_COMPARE(a->hit.addr, b->hit.addr);
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	if (a->event != b->event)
		return PD_COMPARE(a->event, b->event);
	if (a->total.period != b->total.period)
		return PD_COMPARE(b->total.period, a->total.period);
	return a->object != b->object ? PD_COMPARE(a->object, b->object)
				      : PD_COMPARE(a->start, b->start);
}

static void add_hit(struct functions *functions, const struct function_hit *one)
{
	struct function *f = functions->count ? &functions->items[functions->count - 1] : NULL;

	if (!f || f->event != one->event || f->object != one->object || f->start != one->start) {
		f = PD_PUSH(*functions);
		*f = (struct function){ .event = one->event,
					.object = one->object,
					.frame = one->hit.frame,
					.start = one->start };
	}
	total_add(&f->total, one->hit.total);
	*PD_PUSH(f->hits) = one->hit;
}

/* Whether wanted is the frame's symbol, with or without its variant after it. */
static bool is_called(const struct pd_hist *h, const struct pd_frame *frame, const char *wanted)
{
	const char *name = pd_hist_text(h, frame->symbol);
	size_t length = strlen(name);

	return length && strncmp(name, wanted, length) == 0 &&
	       (!wanted[length] || strcmp(wanted + length, pd_hist_text(h, frame->variant)) == 0);
}

bool functions_have_addresses(const struct pd_hist *h)
{
	return h->flags & PD_HIST_DETAIL ||
	       (pd_hist_has_key(h, PD_KEY_ADDR) && pd_hist_has_key(h, PD_KEY_SYMBOL));
}

struct functions functions_find(const struct pd_hist *h, const char *symbol)
{
	struct functions functions = { 0 };
	PD_ARRAY(struct function_hit) all = { 0 };

	for (size_t n = 0; n < h->rows.count; n++) {
		const struct pd_row *row = &h->rows.items[n];
		const struct pd_frame *frame = &h->frames.items[row->frame];

		if (!(frame->flags & PD_FRAME_FILTERED) && is_called(h, frame, symbol))
			*PD_PUSH(all) =
			    (struct function_hit){ .event = row->event,
						   .object = frame->object,
						   .start = frame->addr - frame->symbol_offset,
						   .hit = { frame->addr, row->frame,
							    total_of_row(row) } };
	}
	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), compare_hits);
	for (size_t n = 0; n < all.count; n++)
		add_hit(&functions, &all.items[n]);
	if (functions.count)
		qsort(functions.items, functions.count, sizeof(*functions.items),
		      compare_functions);
	free(all.items);
	return functions;
}

void functions_free(struct functions *functions)
{
	for (size_t n = 0; n < functions->count; n++)
		free(functions->items[n].hits.items);
	free(functions->items);
}
