#include <stdlib.h>

#include "pdprint/model/total.h"
#include "pdprint/output/prepare.h"
#include "pdprint/picture/labels.h"
#include "pdprint/picture/picture.h"

/* What becomes of one of the histogram's nodes. */
struct kept {
	uint32_t node;
	uint32_t frame; /* the innermost runtime frame, which gets the cost */
	bool woken;	/* it is past the frame that names a waker */
};

static uint32_t find_native_frame(const struct pd_hist *h)
{
	for (uint32_t n = 1; n < h->frames.count; n++)
		if (!h->frames.items[n].object &&
		    !strcmp(pd_hist_text(h, h->frames.items[n].symbol), NATIVE_FRAME))
			return n;
	return 0;
}

static struct kept keep(struct pd_hist *stacks, struct kept at, uint32_t frame, enum code_kind kind,
			uint32_t native)
{
	bool mark = kind == CODE_WAITING || kind == CODE_PREEMPTED || kind == CODE_WAKER;

	if (mark && !at.node)
		at = (struct kept){ pd_hist_node(stacks, 0, native), native, false };
	if (mark || kind == CODE_RUNTIME)
		at.node = pd_hist_node(stacks, at.node, frame);
	at.woken |= kind == CODE_WAKER;
	at.frame = kind == CODE_RUNTIME && !at.woken ? frame : at.frame;
	return at;
}

bool runtime_only_init(struct pd_hist *view, const struct pd_hist *h)
{
	uint32_t native = find_native_frame(h);

	if (!native)
		return false;

	struct kept *kept = pd_alloc(h->nodes.count, sizeof(*kept));
	struct pd_hist stacks;

	pd_hist_init(&stacks);
	for (size_t n = 1; n < h->nodes.count; n++) {
		struct pd_node node = h->nodes.items[n];

		kept[n] = keep(&stacks, kept[node.caller], node.frame,
			       code_kind_of(h, &h->frames.items[node.frame]), native);
	}
	*view = *h;
	view->rows = (typeof(view->rows)){ 0 };
	for (size_t n = 0; n < h->rows.count; n++) {
		struct pd_row row = h->rows.items[n];
		struct kept at = kept[row.stack];

		row.stack = at.node ? at.node : pd_hist_node(&stacks, 0, native);
		if (frame_counts(h, row.frame))
			row.frame = at.node ? at.frame : native;
		*PD_PUSH(view->rows) = row;
	}
	view->nodes = stacks.nodes;
	stacks.nodes.items = NULL;
	pd_hist_free(&stacks);
	free(kept);
	return true;
}

void runtime_only_free(struct pd_hist *view)
{
	free(view->rows.items);
	free(view->nodes.items);
}
