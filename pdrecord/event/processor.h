/* The processor's own events, by the names in its manual, such as mem_load_retired.l3_miss. */
#pragma once

#include "pdrecord/event/pmu.h"

/* How the kernel knows an event. */
struct event_code {
	uint32_t type;
	uint64_t config, config1;
};

/* `core` is one of several core types, and the event is then a raw one of that; or else NULL. */
bool processor_find(const char *name, const struct pmu *core, struct event_code *found);

/* Show `take` every such event.  Its texts are lent for the call. */
typedef void processor_event_fn(void *context, const char *name, const char *description);
void processor_list(const struct pmu *core, processor_event_fn *take, void *context);

const char *processor_problem(void); /* why no name is known; NULL if some are */
