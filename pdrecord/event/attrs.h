/* From the options to the attrs that the kernel is asked for. */
#pragma once

#include "pdrecord/event/event.h"
#include "pdrecord/event/pmu.h"
#include "pdrecord/target/target.h"

/* Never empty.  Exits 2 on misuse, and 1 if the machine lacks what an event needs. */
struct event_list event_list_of(const struct options *opt, const struct target *target,
				const struct pmus *pmus);
