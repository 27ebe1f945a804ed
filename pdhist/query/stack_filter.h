/* --focus, --ignore and --hide, as they apply to one histogram's stacks. */
#pragma once

#include "pdhist/query/filter.h"

struct stack_filter {
	const struct pd_hist *from;
	const uint32_t *wakeups; /* from pd_hist_find_wakeups() */
	uint8_t *frames;	 /* for each, a bit for every enum stack_pattern that it matches */
	uint8_t *stacks; /* for each node, those of its frame and its callers', but no waker's */
};

/* If the filter has none of the three, the functions below keep everything.  Borrows wakeups. */
void stack_filter_init(struct stack_filter *s, struct filter *filter, const struct pd_hist *from,
		       const uint32_t *wakeups);
void stack_filter_free(struct stack_filter *s);

bool stack_filter_keeps(const struct stack_filter *s, const struct filter *filter,
			const struct pd_row *row);

static inline bool stack_filter_hides(const struct stack_filter *s, uint32_t frame)
{
	return s->frames && s->frames[frame] & 1U << PATTERN_HIDE;
}

/* The innermost node of a stack that is the thread's own: neither a waker's nor its name. */
static inline uint32_t stack_filter_own(const struct stack_filter *s, uint32_t stack)
{
	return s->wakeups && s->wakeups[stack] ? s->from->nodes.items[s->wakeups[stack]].caller
					       : stack;
}

/*
 * The frame that a kept row is charged to: its own, or else its innermost that is not hidden.  That
 * is an inlined one only if the event's rows may be, or if no other is left.
 */
uint32_t stack_filter_leaf(const struct stack_filter *s, const struct pd_row *row);
