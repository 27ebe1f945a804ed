/* What to count in one recording, given the options and what its samples have. */
#ifndef PDHIST_PLAN_PLAN_H
#define PDHIST_PLAN_PLAN_H

#include "pdhist/options.h"

struct plan {
	struct keys shown;
	struct keys counted; /* also what the filters look at, but not what merging works out */
	uint32_t flags;	     /* of the histogram that is counted */
};

/*
 * `settled` are the keys of an earlier input, if there was one.  Exits 1, saying what to record,
 * if the recording cannot give what was asked for.
 */
struct plan plan_for(const struct pd_meta *meta, const struct options *opt,
		     const struct keys *settled);

/* The keys that were asked for, or else `usual`, with those that options imply. */
struct keys plan_shown_keys(const struct options *opt, const struct keys *usual);

#endif
