/* Which events the options name, with their groups, filters, cgroups and CPUs. */
#pragma once

#include "pdrecord/event/event.h"
#include "pdrecord/event/pmu.h"
#include "pdrecord/target/target.h"

/* Never empty.  Exits 2 on misuse, and 1 if the machine lacks what an event needs. */
struct event_list events_choose(const struct options *opt, const struct target *target,
				const struct pmus *pmus);
