/* A parsed sample, with its thread and all else that is needed to count it. */
#pragma once

#include "common/hist/hist.h"
#include "common/record/counter_totals.h"
#include "common/record/field.h"
#include "common/record/open_wait.h"
#include "pdhist/model/threads.h"

#define NO_DURATION UINT64_MAX

/* A call whose period is 0 was counted, but not timed. */
static inline uint64_t duration_of(enum pd_timing timing, uint64_t period)
{
	return timing == PD_TIMING_WAIT || (timing == PD_TIMING_CALL && period) ? period
										: NO_DURATION;
}

/* A row that is not yet in the histogram.  In a series, it still has its sample's time. */
struct timed_row {
	struct pd_row row;
	uint64_t duration; /* of a wait or a call; else NO_DURATION */
	uint64_t start;	   /* of a wait; else the row's time */
	uint64_t counted;  /* how much of a wait's period earlier intervals have counted */
};

/* All the pointers are lent. */
struct sample_info {
	const struct pd_event *event;
	const struct pd_sample *sample; /* NULL on the fast path, and for a switch */
	int32_t tgid, cpu;
	uint16_t mode;
	enum pd_state state;
	uint64_t time; /* the time for its rows */
	/* Of the whole wait, despite --time; else the sample's time, and 0. */
	uint64_t start, length;
	uint64_t duration;		 /* of the whole wait or call; else NO_DURATION */
	struct pd_nesting nesting;	 /* of a call, whose delta is its self time */
	bool needs_imputing;		 /* it is a wait whose stack is to be imputed */
	bool was_runnable;		 /* it is a wait with PD_MISC_RUNNABLE */
	const struct pd_open_wait *open; /* of a wait that has not ended; else NULL */
	const struct thread *thread;
	const struct pd_delta *deltas;
	size_t nr_deltas;
};
