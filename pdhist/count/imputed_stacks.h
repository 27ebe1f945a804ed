/*
 * Imputed stacks.  When threads switch often, the recorder samples the stacks of only some waits,
 * which it chooses by their length alone.  A wait with no stack is given that of a recent wait in
 * the same bucket: of the same thread, and of about the same length.
 *
 * Waits that were mostly for a CPU lack a stack more often than the rest, so they also have a
 * bucket to themselves.  A short-lived thread may get no stack in a bucket, and then borrows a
 * sibling's.
 */
#pragma once

#include "pdhist/count/sample_info.h"
#include "pdhist/frame/pinned.h"

struct imputer { /* set the first two, and zero the rest */
	void (*count)(void *context, const struct timed_row *timed);
	void *context;
	struct pd_map buckets;
	size_t queued;
};

/* A wait's bucket, and the time at which the wait ended. */
struct wait_key {
	const struct thread *thread;
	unsigned class; /* from pd_wait_class() */
	bool was_runnable;
	uint64_t time;
};

/* Remember the stack in a wait's row.  The caller counts that row itself. */
void imputer_add_stack(struct imputer *s, struct wait_key key, const struct pd_row *row);

/* Count the row of a wait that has no stack.  If its bucket has none yet, the row is queued. */
void imputer_impute(struct imputer *s, struct wait_key key, struct timed_row timed);

/*
 * Count the queued rows that began before `until`, with a sibling's stack or none.  Returns
 * the earliest start of the others, or UINT64_MAX.
 */
uint64_t imputer_flush(struct imputer *s, uint64_t until);

/*
 * Between the histograms of a series: drop the buckets that have long been unused, and pin the
 * names in the rest.
 */
void imputer_pin_names(struct imputer *s, uint64_t now, struct pinned_names *pinned);

void imputer_clear(struct imputer *s); /* flush all rows, and free the buckets */
