/* The next best thing to an event that the kernel refuses. */
#ifndef PDRECORD_FALLBACK_H
#define PDRECORD_FALLBACK_H

#include "pdrecord/event/event.h"

/* What had to be given up, so that each is said once.  Zero it to begin. */
struct fallbacks {
	bool user_only, clock;
};

/* Change the event by one step, after perf_event_open(2) gave error.  False if none is left. */
bool fall_back(struct event *event, int error, struct fallbacks *taken);

void fallbacks_report(const struct fallbacks *taken, bool counting);

#endif
