/* The filters, -p and --max-stack, as they apply to one histogram's rows. */
#pragma once

#include "pdhist/query/stack_filter.h"

enum { STACK_DEPTH_MAX = 1 << 22 }; /* more than a sample and its deep stack can hold */

struct row_filter {
	const struct pd_hist *from;
	struct filter *filter;
	size_t max_stack;
	bool children;	  /* a row that fails still adds to its callers that pass */
	bool new_parents; /* parents are found in the stacks, not taken from the rows */
	struct stack_filter stacks;
	uint32_t *wakeups;	 /* from pd_hist_find_wakeups() */
	uint8_t *frame_verdicts; /* by frame */
	uint32_t *parents;	 /* by node: 1 + the string of its innermost parent */
};

enum row_verdict {
	ROW_UNCOUNTED, /* it is left out of the totals too */
	ROW_DROPPED,
	ROW_KEPT_FOR_CALLERS, /* under --children, one of its callers passes */
	ROW_KEPT,
};

#define NO_PARENT "[other]"

void row_filter_init(struct row_filter *s); /* once the first five fields are set */
void row_filter_free(struct row_filter *s);

/* Decide what becomes of a row.  Also sets *parent, to a string of `from` or to 0. */
enum row_verdict row_filter_apply(struct row_filter *s, const struct pd_row *row, uint32_t *parent);
bool row_filter_passes_frame(struct row_filter *s, uint32_t frame);

/*
 * The first node that --max-stack cuts off the stack n, or 0.  Inlined frames, hidden ones and a
 * waker's do not count towards the limit.  Only --focus and --ignore see the part beyond.
 */
uint32_t row_filter_stack_end(const struct row_filter *s, uint32_t n);

/*
 * The stack n without those of a waker's frames that are not shown: the ones past --max-stack, or
 * all if --hide takes the waker's name, since they would then pass for the sleeper's.
 */
uint32_t row_filter_trim_waker(const struct row_filter *s, uint32_t n);
