#include "pdhist/input/prefault.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/base/memory.h"

enum { JOBS = 4, POPULATE_READ = 22 /* an older kernel refuses it, and the reader takes faults */ };

struct job {
	void *data; /* NULL to end the thread */
	size_t size;
	bool unmap;
};

struct prefaulter {
	pthread_t thread;
	sem_t filled, free;
	struct job jobs[JOBS];
	size_t posted;
};

static void await(sem_t *count)
{
	while (sem_wait(count) != 0)
		continue;
}

static void *work(void *context)
{
	struct prefaulter *prefaulter = context;

	for (size_t n = 0;; n++) {
		await(&prefaulter->filled);

		struct job job = prefaulter->jobs[n % JOBS];

		if (!job.data)
			return NULL;
		if (job.unmap)
			munmap(job.data, job.size);
		else
			madvise(job.data, job.size, POPULATE_READ);
		sem_post(&prefaulter->free);
	}
}

static void post(struct prefaulter *prefaulter, struct job job)
{
	await(&prefaulter->free);
	prefaulter->jobs[prefaulter->posted++ % JOBS] = job;
	sem_post(&prefaulter->filled);
}

static void later(void *prefaulter, void *data, size_t size, bool unmap)
{
	post(prefaulter, (struct job){ .data = data, .size = size, .unmap = unmap });
}

struct prefaulter *prefaulter_start(struct pd_reader *in)
{
	cpu_set_t cpus;
	sigset_t all, old;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0 && CPU_COUNT(&cpus) < 2)
		return NULL;

	struct prefaulter *prefaulter = pd_alloc(1, sizeof(*prefaulter));

	sem_init(&prefaulter->filled, 0, 0);
	sem_init(&prefaulter->free, 0, JOBS);
	sigfillset(&all); /* signals stay with the stage's own thread */
	pthread_sigmask(SIG_SETMASK, &all, &old);
	if (pthread_create(&prefaulter->thread, NULL, work, prefaulter) != 0) {
		free(prefaulter);
		prefaulter = NULL;
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (prefaulter)
		pd_reader_map_with(in, later, prefaulter);
	return prefaulter;
}

void prefaulter_stop(struct prefaulter *prefaulter)
{
	if (!prefaulter)
		return;
	post(prefaulter, (struct job){ 0 });
	pthread_join(prefaulter->thread, NULL);
	free(prefaulter);
}
