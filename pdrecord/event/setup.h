/* From the options to the list of events, with the attrs that the kernel is asked for. */
#pragma once

#include "pdrecord/event/event.h"
#include "pdrecord/event/pmu.h"
#include "pdrecord/target/target.h"

/* attrs.c */

/* Never empty.  Exits 2 on misuse, and 1 if the machine lacks what an event needs. */
struct event_list event_list_of(const struct options *opt, const struct target *target,
				const struct pmus *pmus);

/* selection.c */

/* Never empty.  Exits 2 on misuse, and 1 if the machine lacks what an event needs. */
struct event_list events_choose(const struct options *opt, const struct target *target,
				const struct pmus *pmus);

/* probed.c */

/* Make the probes that -e named, and append the events of --calls and --syscalls. */
void probed_events_make(struct event_list *events, const struct options *opt,
			const struct target *target);

/* --list, for a file and perhaps patterns after it.  False if nothing matches. */
bool probed_events_print(char *const words[]);

/* rates.c */

/* Once each event has its call graph.  Sets the rate, tells_time, on_whole_cpus and thinning. */
void rates_choose(struct event_list *events, const struct options *opt,
		  const struct target *target);

/* helper_events.c */

enum { DUMP_FOR_WAITS = 32 << 10 }; /* deep, yet a buffer takes a burst of 128 */

#define WAKING_TRACEPOINT "sched:sched_waking"

/* Exits 1 if the machine lacks what they need. */
void added_events_append(struct event_list *events, const struct options *opt,
			 const struct target *target);

/* list.c */

/*
 * Print the events that this machine has.  With patterns (NULL, or ending in one), only those
 * whose name or kind matches any.  False if there are none.
 */
bool events_print(const struct pmus *pmus, char *const patterns[]);
