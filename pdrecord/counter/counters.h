/* Open events: a descriptor for each event, CPU and thread. */
#pragma once

#include <poll.h>
#include <signal.h>

#include "pdrecord/counter/prefilter.h"
#include "pdrecord/event/event.h"
#include "pdrecord/target/target.h"

struct counter {
	int fd, cpu, tid; /* -1 for any CPU, or any thread */
	int pid;	  /* the thread's process; known only under -s */
	uint64_t id;
	struct event *event;
};

struct counters {
	PD_ARRAY(struct counter) all; /* each leader is followed by its members */
	PD_ARRAY(struct pollfd) live; /* those that we wait on, until their tasks have all ended */
	PD_ARRAY(int) anchors;	      /* descriptors that are only held open */
	PD_ARRAY(struct prefilter) prefilters; /* for each event */
	bool duplicates; /* a thread may have inherited an event and have its own too */
};

struct counter_value {
	uint64_t value, enabled, running, lost; /* 0 if the read_format lacks it */
};

static inline void counter_value_add(struct counter_value *sum, const struct counter_value *reading)
{
	sum->value += reading->value;
	sum->enabled += reading->enabled;
	sum->running += reading->running;
}

/*
 * Open the events, disabled, and fill in their ids.  An event that the kernel refuses is changed
 * to the nearest that it takes, with a notice; if there is none, this exits.  Threads that begin
 * meanwhile are added to the target.  Borrows events.  If they were open before, say so with
 * `again`, and the notices are not repeated.
 */
struct counters counters_open(struct event_list *events, struct target *target,
			      const struct options *opt, bool again);

/* Start either the tracker or all the others; those that wait for an exec go on waiting. */
void counters_enable(const struct counters *set, bool tracker);
void counters_disable(const struct counters *set);

/*
 * After a change of its is_disabled or is_duty_cycled_off.  This reaches the threads that have
 * inherited it.
 */
void counters_switch(const struct counters *set, const struct event *event);
/* This does not reach them. */
void counters_set_period(const struct counters *set, const struct event *event, int cpu,
			 uint64_t period);

/*
 * Wait, under that signal mask, until a ring is half full, a task ends, the other descriptor (or
 * -1) has input, or the time is up.
 */
void counters_wait(struct counters *set, int other, uint64_t nanoseconds, const sigset_t *mask);

/* False if the event is pinned and has lost its place on the PMU. */
bool counter_read(const struct counter *counter, struct counter_value *reading);

/* False, after an error, if that has happened to any. */
bool counters_kept_place(const struct counters *set);

void counters_close(struct counters *set);
void counters_take_back(
    struct counters *set); /* close them, and have the events forget their ids */
