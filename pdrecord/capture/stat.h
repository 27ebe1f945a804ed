/* --stat: counts in the records that `perf stat report` reads. */
#pragma once

#include "pdrecord/capture/counters.h"

/* Append what follows the header: the threads, the CPUs and the interval. */
void stat_put_start(struct pd_buffer *b, const struct target *target, uint64_t interval);

/* Append the counts since the start, which was `elapsed` nanoseconds ago. */
void stat_put_round(struct pd_buffer *b, const struct event_list *events,
		    const struct counters *set, const struct target *target, uint64_t elapsed,
		    bool final);

/* Warn of events that were enabled all along and never counted. */
void stat_report(const struct event_list *events, const struct counters *set);
