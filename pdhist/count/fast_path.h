/*
 * The fast path, for samples of which only the fixed fields and a plain call chain count.  They are
 * added up in small tallies, a batch at a time so that the cache misses overlap, and folded into
 * rows later.
 */
#pragma once

#include "common/hist/hist.h"
#include "common/stream/order.h"

struct counter;

struct tally {
	uint64_t key;	  /* the context, the processor mode and the frame; 0 in an empty slot */
	uint64_t callers; /* a node */
	uint64_t samples, period;
};

/* Zero it to begin. */
struct fast_path {
	PD_ARRAY(struct pd_row) contexts; /* rows with only what follows from who ran where */
	struct pd_index context_index;
	struct tally *tallies;
	unsigned bits;
	size_t used;
};

bool fast_path_takes(const struct counter *c, const struct pd_event *event);
void fast_path_add(struct counter *c, const struct pd_span *span);
void fast_path_fold(struct counter *c); /* turn the tallies into rows, and free them */
