/*
 * The fast path counts samples that need only their fixed fields and a plain call chain.  It adds
 * them up in small accumulators, a batch at a time so that the cache misses overlap, and turns
 * those into rows later.  A timed call's duration and nesting go straight to its row.  With
 * --detail few samples share a row, so each becomes one at once.
 */
#pragma once

#include "common/hist/hist.h"
#include "common/stream/order.h"

struct aggregator;

struct accumulator {
	uint64_t key;	  /* the context, the processor mode and the frame; 0 in an empty slot */
	uint32_t callers; /* a node */
	uint32_t row;	  /* 1 + its row's number, once a timed call has needed that; else 0 */
	uint64_t samples, period;
};

/* Zero it to begin. */
struct fast_path {
	PD_ARRAY(struct pd_row) contexts; /* rows with only the keys of the event, thread and CPU */
	struct pd_index context_index;
	struct thread_context *thread_contexts; /* a cache, by thread and CPU */
	uint64_t generation; /* a thread context of another generation is stale */
	struct accumulator *accumulators;
	unsigned bits;
	size_t used;
};

bool fast_path_takes(const struct aggregator *c, const struct pd_event *event, bool are_calls);
void fast_path_add(struct aggregator *c, const struct pd_span *span, bool are_calls);
void fast_path_flush(struct aggregator *c); /* move the sums to rows, and free the tables */
