/*
 * Which thread ended each wait.  A sample of pdrecord --wakers is kept until its wait is counted.
 */
#pragma once

#include "pdhist/frame/merge_stacks.h"

struct wakers {		       /* zero it to begin */
	struct pd_map wakeups; /* by tid: the last wakeup of that thread */
	struct stack_merger merger;
};

/* Take a sample of the event "waker".  Its stack is named only if `with_stack`. */
void wakers_note(struct wakers *w, struct callchains *chains, const struct pd_event *event,
		 const struct pd_sample *sample, bool with_stack);

/*
 * Return the name of the waker of tid's wait that began at start, or 0 if it is not known.  If
 * with_stack is set, also continue the row's stack with the waker's.
 */
uint32_t wakers_join(struct wakers *w, struct pd_hist *hist, int32_t tid, uint64_t start,
		     struct pd_row *row, bool with_stack);

void wakers_clear(struct wakers *w); /* drop all wakeups, and free the memory */
