/*
 * A pool of worker threads, which is all of pdhist's threading.  A job touches only what its owner
 * has set aside for it and prints nothing, and the owner reads the result only after job_finish().
 * So no output depends on the number of workers.  With one CPU there are none.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

struct job { /* zero it to begin; it must not move until it is finished */
	void (*run)(void *context);
	void *context;
	enum { JOB_IDLE, JOB_QUEUED, JOB_RUNNING } state;
	TAILQ_ENTRY(job) link;
};

void job_start(struct job *job, void (*run)(void *context), void *context);

/* Wait for the job, or run it here if no worker has taken it.  An idle job is left alone. */
void job_finish(struct job *job);

/* Call run on a new stack of that size, and wait.  False if no such stack can be made. */
bool job_run_on_stack(size_t size, void *(*run)(void *context), void *context);

/*
 * Grow the main thread's stack to the size of a worker's, or exit.  Otherwise a stack that cannot
 * grow later, for lack of memory, would crash pdhist with no message.
 */
void jobs_reserve_stack(void);
