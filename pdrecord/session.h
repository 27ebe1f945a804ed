/* A recording from start to end. */
#pragma once

#include "pdrecord/event/event.h"
#include "pdrecord/event/pmu.h"
#include "pdrecord/target/target.h"

/* Open the events, run the command, and write the stream.  Gives the exit status. */
int session_run(const struct options *opt, struct target *target, struct event_list *events,
		const struct pmus *pmus);
