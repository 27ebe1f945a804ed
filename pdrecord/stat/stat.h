/* --stat: counts in the records that `perf stat report` reads. */
#pragma once

#include "pdrecord/counter/counters.h"

/* Append what follows the header: the threads, the CPUs and the interval. */
void stat_put_start(struct pd_buffer *b, const struct target *target, uint64_t interval);

size_t
stat_places(const struct target *target); /* the CPUs or threads that have their own counts */

/* The counts since the start, by event and then by place.  The caller frees them. */
struct counter_value *stat_read(const struct event_list *events, const struct counters *set,
				const struct target *target);

/*
 * Append them, as of `elapsed` nanoseconds.  `final` is NULL for an interval, and otherwise has
 * the bytes, if any, that follow perf's own in STAT_ROUND.
 */
void stat_put_round(struct pd_buffer *b, const struct event_list *events,
		    const struct counter_value *sums, const struct target *target, uint64_t elapsed,
		    const struct pd_buffer *final);

/* Warn of events that were enabled all along and never counted. */
void stat_report(const struct event_list *events, const struct counters *set);
