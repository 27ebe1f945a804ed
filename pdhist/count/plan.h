/* What to count in one recording, given the options and what its samples have. */
#pragma once

#include "pdhist/options.h"

/* The extra steps for each sample.  The aggregator tests these, not the options. */
enum step {
	STEP_TIME_FILTER = 1 << 0,
	STEP_INLINES = 1 << 1,
	STEP_WEIGHTS = 1 << 2,
	STEP_NO_SHORTCUTS = 1 << 3, /* for tests: use no fast path or quick unwinder */
	STEP_IMPUTE_STACKS = 1 << 4,
	STEP_WAKERS = 1 << 5,
	STEP_MIN_PERIOD = 1 << 6,
};

struct plan {
	struct keys shown;
	struct keys counted; /* adds the filters' keys, and lacks those that merging computes */
	uint32_t flags;	     /* of the histogram that is counted */
	unsigned steps;
	const struct pd_event *waits;	/* offcpu-time, or NULL */
	const struct pd_event *wakeups; /* its samples are joined to waits, not counted */
};

/*
 * `earlier` has the keys of an earlier input, if there was one.  Exits 1, saying what to record, if
 * the recording cannot give what was asked for.
 */
struct plan plan_for(const struct pd_meta *meta, const struct options *opt,
		     const struct keys *earlier);

/* The durations that pdinject could make of a recording's events, and has not made yet. */
struct missing_stages {
	bool waits, calls;
};

struct missing_stages plan_missing_stages(const struct pd_meta *meta);
