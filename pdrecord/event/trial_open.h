/* Questions that only the kernel can answer, by opening events for a moment. */
#pragma once

#include "pdrecord/event/event.h"

/* perf_event_open(2), with close-on-exec. */
int trial_open(const struct perf_event_attr *attr, int tid, int cpu, int group, unsigned flags);

struct perf_event_attr trial_dummy(void); /* disabled, and as anyone may open it */

/* Whether we can count the attr's type and config. */
bool trial_has_event(const struct perf_event_attr *attr);

/* Whether we may see the kernel at work, in our own processes at least. */
bool trial_has_kernel(void);
bool trial_has_whole_cpu(int cpu); /* and all that runs there */

/*
 * The kernel swaps the inherited events of two related tasks as it switches between them, and may
 * then take a probe out of a process that is still recorded.  From Linux 6.12, this event beside
 * the probes prevents the swap, in the thread and all its descendants.
 */
int trial_open_swap_guard(int tid);
bool trial_has_swap_guard(void);

/* False if the PMU has no room for that group beside those that are pinned; true if in doubt. */
bool trial_group_fits(const struct event_list *events, size_t leader);
