/* Open events: a descriptor for each event, CPU and thread, and a ring for each CPU. */
#ifndef PDRECORD_COUNTERS_H
#define PDRECORD_COUNTERS_H

#include <poll.h>
#include <signal.h>

#include "pdrecord/event.h"
#include "pdrecord/ring.h"

struct counter {
	int fd, cpu, tid;
	const struct event *event;
};

struct cpu_ring {
	struct ring ring;
	int cpu, fd; /* fd is lent by the first counter on that CPU */
};

struct counters {
	PD_ARRAY(struct counter) all;
	PD_ARRAY(struct cpu_ring) rings;
	PD_ARRAY(struct pollfd) live; /* those whose tasks have not all ended */
};

/*
 * Open the events, disabled, and fill in their ids.  An event that the kernel refuses is changed
 * to the nearest that it takes, with a notice; if there is none, this exits.  Borrows events.
 */
struct counters counters_open(struct event_list *events, const struct target *target,
			      size_t ring_pages);

void counters_enable(const struct counters *set); /* all but those that wait for an exec */
void counters_disable(const struct counters *set);

/* Wait, under that signal mask, until a ring is half full, a task ends or the time is up. */
void counters_wait(struct counters *set, int milliseconds, const sigset_t *mask);

/* How many records found their ring full; 0 if the kernel is too old to say. */
uint64_t counters_lost(const struct counters *set);

void counters_close(struct counters *set);

#endif
