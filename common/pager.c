#include "common/pager.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "common/memory.h"

enum { JOBS = 4, POPULATE_READ = 22 /* an older kernel refuses it, and the reader takes faults */ };

struct job {
	void *data; /* NULL to end the thread */
	size_t size;
	bool unmap;
};

struct pd_pager {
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
	struct pd_pager *pager = context;

	for (size_t n = 0;; n++) {
		await(&pager->filled);

		struct job job = pager->jobs[n % JOBS];

		if (!job.data)
			return NULL;
		if (job.unmap)
			munmap(job.data, job.size);
		else
			madvise(job.data, job.size, POPULATE_READ);
		sem_post(&pager->free);
	}
}

static void post(struct pd_pager *pager, struct job job)
{
	await(&pager->free);
	pager->jobs[pager->posted++ % JOBS] = job;
	sem_post(&pager->filled);
}

struct pd_pager *pd_pager_start(void)
{
	cpu_set_t cpus;
	sigset_t all, old;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0 && CPU_COUNT(&cpus) < 2)
		return NULL;

	struct pd_pager *pager = pd_alloc(1, sizeof(*pager));

	sem_init(&pager->filled, 0, 0);
	sem_init(&pager->free, 0, JOBS);
	sigfillset(&all); /* signals stay with the stage's own thread */
	pthread_sigmask(SIG_SETMASK, &all, &old);
	if (pthread_create(&pager->thread, NULL, work, pager) != 0) {
		free(pager);
		pager = NULL;
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return pager;
}

void pd_pager_stop(struct pd_pager *pager)
{
	if (!pager)
		return;
	post(pager, (struct job){ 0 });
	pthread_join(pager->thread, NULL);
	free(pager);
}

void pd_pager_populate(struct pd_pager *pager, void *data, size_t size)
{
	post(pager, (struct job){ .data = data, .size = size });
}

void pd_pager_unmap(struct pd_pager *pager, void *data, size_t size)
{
	post(pager, (struct job){ .data = data, .size = size, .unmap = true });
}
