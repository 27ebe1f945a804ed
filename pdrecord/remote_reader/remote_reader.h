/*
 * The remote reader, as the main thread sees it.  It has a thread on each CPU (cpu_reader.h), but
 * only once it has been started, since it preempts every thread that is sampled from then on.
 * Nothing here waits for those threads, except for a second at the end.
 */
#pragma once

#include "pdrecord/counter/buffers.h"
#include "pdrecord/remote_reader/reading.h"

/* Borrows all.  meta has the same events. */
struct remote_reader *remote_reader_new(const struct options *opt, const struct event_list *events,
					const struct pd_meta *meta, const struct buffers *buffers);
void remote_reader_start(struct remote_reader *r); /* if it has not been */
bool remote_reader_is_started(const struct remote_reader *r);
void remote_reader_free(struct remote_reader *r);

/* Let it read a process, whose runtime may be NULL; or forbid that again. */
void remote_reader_allow(struct remote_reader *r, int32_t pid, const struct found_runtime *found);
void remote_reader_forbid(struct remote_reader *r, int32_t pid);

/* Free a runtime that no process has any more, as soon as no thread can be using it. */
void remote_reader_retire(struct remote_reader *r, struct found_runtime *found);

/*
 * Before a pass: take over the finished readings.  Gives the time up to which there are no more to
 * come, or to be waited for, which is at most a few milliseconds before `now`.
 */
uint64_t remote_reader_collect(struct remote_reader *r, uint64_t now);

/* The reading for a sample on that CPU, or NULL.  Ask in time order; it is lent until then. */
const struct reading *remote_reader_find(struct remote_reader *r, int cpu,
					 const struct pd_sample *sample);

/* Why there was none. */
enum pd_loss remote_reader_cause(const struct remote_reader *r, int cpu, const struct event *event,
				 const struct pd_sample *sample);
