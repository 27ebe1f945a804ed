/*
 * Rows that belong to later intervals than the current one.  A wait is shared among the intervals
 * that it spans, so an interval stays open until each wait that began in it has ended, or has been
 * announced as still open.  The rows that come meanwhile are kept here, along with a row for each
 * open wait.
 */
#pragma once

#include "pdhist/count/sample_info.h"
#include "pdhist/frame/pinned.h"
#include "pdhist/query/range_filter.h"

struct pending_rows { /* set the first three, and zero the rest */
	void (*count)(void *context, const struct pd_row *row, uint64_t duration);
	void *context;
	struct range_filter *times; /* only the time within it is counted */

	PD_ARRAY(struct timed_row) rows;
	struct pd_map waits; /* by tid: the thread's open wait */
};

/* Count a row now if it ended before `until`; otherwise keep it. */
void pending_add(struct pending_rows *p, const struct timed_row *timed, uint64_t until);

/* Note that a wait is still open, and keep its row so far. */
void pending_open(struct pending_rows *p, const struct pd_open_wait *open,
		  const struct timed_row *timed);

/* Note that the thread's open wait has ended.  Its samples come next. */
void pending_close(struct pending_rows *p, int32_t tid, uint64_t time);

/*
 * How much of the period of the thread's sample at that time was already counted while the wait was
 * open.
 */
uint64_t pending_deduct(struct pending_rows *p, int32_t tid, uint64_t time, uint64_t period);

/* Count all that lies before `until`.  Gives the earliest start of what is left, or UINT64_MAX. */
uint64_t pending_count(struct pending_rows *p, uint64_t until);

void pending_pin_names(struct pending_rows *p, struct pinned_names *pinned);
void pending_free(struct pending_rows *p);
