/* The next best thing to an event that the kernel refuses. */
#pragma once

#include "pdrecord/event/event.h"
#include "pdrecord/options.h"

/* What had to be given up, so that each is said once.  Zero it to begin. */
struct fallbacks {
	bool user_only, clock, slower_clock;
	unsigned features; /* that the kernel lacks */
};

/* Opens the event as it now is.  Gives a descriptor, or minus errno. */
typedef int open_fn(struct event *event, const void *where);

/*
 * Open an event for the first time, changed no more than the kernel demands.  Gives what open
 * does.  After a failure the event has all its optional features still.
 */
int fallback_open(struct event *event, open_fn *open, const void *where, struct fallbacks *taken);

void fallbacks_report(const struct fallbacks *taken, const struct event_list *events,
		      const struct options *opt);
