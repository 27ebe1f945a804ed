/*
 * The remote reader's thread on one CPU.  It sleeps on that CPU's rings, so a sample's own
 * interrupt wakes it, and it takes the CPU before the sampled thread goes on.  The scheduler does
 * not promise that, so each reading is checked.
 *
 * A task of a higher priority may hold it up at any point, for any time.  The main thread therefore
 * waits for no lock of its, and frees none of its memory, which would take malloc's lock.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "pdrecord/counter/buffers.h"
#include "pdrecord/remote_reader/reading.h"

enum { PIDS_MAX = 1 << 22 }; /* the kernel's limit */

/* What the readers of all CPUs share.  Only `processes` changes. */
struct reader_context {
	const struct options *opt;
	const struct pd_meta *meta;
	int stop;	   /* an eventfd */
	bool reads_anyone; /* the rings have no samples of processes that were not chosen */

	/* By pid.  One that may be read has its runtime there, or else no_runtime. */
	_Atomic(const struct found_runtime *) *processes;
	struct found_runtime no_runtime;
};

struct cpu_reader {
	const struct reader_context *context;
	int cpu;
	PD_ARRAY(struct cpu_buffer *) buffers; /* of the events that are read */
	pthread_t thread;
	bool has_thread;

	atomic_bool has_started, is_real_time;
	_Atomic uint64_t busy_since;	 /* by the samples' clock; 0 while it sleeps */
	_Atomic uint64_t resting_until;	 /* it ignores the events that are sampled every time */
	_Atomic(struct reading *) done;	 /* for the main thread to take, the latest first */
	_Atomic(struct reading *) spent; /* which that has given back */
};

void cpu_reader_start(struct cpu_reader *r); /* it has no thread if we may not use that CPU */

/* After `stop` has been written and all readings given back.  False if its thread is stuck. */
bool cpu_reader_join(struct cpu_reader *r);

static inline void reading_push(_Atomic(struct reading *) *list, struct reading *reading)
{
	reading->next = *list;
	while (!atomic_compare_exchange_weak(list, &reading->next, reading))
		continue;
}
