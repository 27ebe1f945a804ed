/* The rings that the kernel fills.  Each CPU has a main one, and one for each event that asks. */
#pragma once

#include <pthread.h>

#include "pdrecord/counter/counters.h"
#include "pdrecord/counter/ring.h"
#include "pdrecord/counter/thinner.h"

/* A place between two records, and the state of thinning there. */
struct ring_checkpoint {
	uint64_t place;
	struct thinner thinner;
};

struct cpu_buffer {
	struct ring ring;
	const struct counter *owner; /* whose descriptor is mapped */
	int listener; /* if its event is read, a descriptor to poll that never hangs up; or -1 */
	struct thinner thinner;
	size_t most_used; /* of its bytes, since its losses were last counted */

	pthread_mutex_t lock; /* which is only ever tried */
	struct ring_checkpoint released;
};

struct buffers {
	struct cpu_buffer *items; /* the main ones first */
	size_t count;
};

/*
 * Map them, and send every counter's records there.  If it cannot, it exits; or under --stat, which
 * can do without, gives none.  Borrows set.
 */
struct buffers buffers_map(const struct counters *set, const struct options *opt);

/*
 * Make the default dumps so small that their rings hold enough of them.  True if any has changed,
 * so that the events must be opened again.  Exits 2 if a ring cannot hold a size that was given.
 */
bool buffers_fit_dumps(const struct buffers *buffers, const struct counters *set);

/* Append the records that convert cycles to time and announce the AUX rings, where they apply. */
void buffers_announce(const struct buffers *buffers, const struct counters *set,
		      struct pd_buffer *b);

/*
 * The nanoseconds for which the rings may be left alone.  The kernel wakes us only when one is half
 * full, which in a ring of dumps leaves little room, and not at all for those that are read.
 */
uint64_t buffers_timeout(const struct buffers *buffers, const struct counters *set);

/* The records that it has lost in all, which the kernel counts from Linux 6.0 on. */
uint64_t buffer_count_lost(const struct cpu_buffer *buffer, const struct counters *set);

void buffer_release(struct cpu_buffer *buffer, uint64_t place); /* all that is before it */

/* For another thread: move *at past what has been released.  False if it cannot just now. */
bool buffer_catch_up(struct cpu_buffer *buffer, struct ring_checkpoint *at);
void buffers_unmap(struct buffers *buffers);
