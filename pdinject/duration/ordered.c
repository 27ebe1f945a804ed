#include "pdinject/duration/ordered.h"

enum { HELD_MAX = 32 << 20 };

void ordered_read(struct pd_reader *in, struct loss_lookahead *ahead,
		  void (*take)(void *context, const struct ordered *next), void *context)
{
	const struct pd_order_watcher watcher = { lookahead_read, ahead };
	struct pd_order *order = pd_order_new(in, PD_ORDER_MIXED, HELD_MAX, &watcher);
	struct pd_span span;

	ahead->meta = &in->meta;
	for (enum pd_order_step step; (step = pd_order_next(order, &span)) != PD_ORDER_END;) {
		if (step == PD_ORDER_FULL) {
			pd_order_page_out(order);
			continue;
		}
		for (struct pd_record rec = span.first;; rec = pd_record_at(rec.data + rec.size)) {
			struct ordered next = ordered_of(&in->meta, rec, span.chunk);

			lookahead_reach(ahead, next.time);
			take(context, &next);
			if (rec.data + rec.size == span.end)
				break;
		}
	}
	pd_order_free(order);
}
