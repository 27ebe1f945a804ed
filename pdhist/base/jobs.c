#include "pdhist/base/jobs.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common/base/message.h"

enum { WORKERS_MAX = 8, STACK_SIZE = 1 << 20, STACK_SLACK = 64 << 10 };

/* There is one pool for the whole process. */
static struct {
	pthread_mutex_t lock;
	pthread_cond_t queued, done;
	TAILQ_HEAD(, job) queue;
	int workers, workers_max; /* workers_max is -1 until it is known */
	int unfinished;		  /* how many jobs are queued or running */
} pool = {			  /* NOLINT(cppcoreguidelines-avoid-non-const-global-variables) */
	   .lock = PTHREAD_MUTEX_INITIALIZER,
	   .queued = PTHREAD_COND_INITIALIZER,
	   .done = PTHREAD_COND_INITIALIZER,
	   .queue = TAILQ_HEAD_INITIALIZER(pool.queue),
	   .workers_max = -1
};

/* The caller holds the lock, which is released while the job runs. */
static void run_queued(struct job *job)
{
	TAILQ_REMOVE(&pool.queue, job, link);
	job->state = JOB_RUNNING;
	pthread_mutex_unlock(&pool.lock);
	job->run(job->context);
	pthread_mutex_lock(&pool.lock);
	job->state = JOB_IDLE;
	pool.unfinished--;
	pthread_cond_broadcast(&pool.done);
}

static void *work(void *unused)
{
	pthread_mutex_lock(&pool.lock);
	for (;;) {
		if (TAILQ_EMPTY(&pool.queue))
			pthread_cond_wait(&pool.queued, &pool.lock);
		else
			run_queued(TAILQ_FIRST(&pool.queue));
	}
	return unused;
}

static bool start_thread(pthread_t *thread, size_t stack, void *(*run)(void *), void *context)
{
	pthread_attr_t attr;

	pthread_attr_init(&attr);

	bool ok = pthread_attr_setstacksize(&attr, stack) == 0 &&
		  pthread_create(thread, &attr, run, context) == 0;

	pthread_attr_destroy(&attr);
	return ok;
}

/* One worker for each CPU, so that a long job does not hold up the short ones. */
static int count_workers(void)
{
	cpu_set_t cpus;
	int count = sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : WORKERS_MAX;

	return count < 2 ? 0 : count < WORKERS_MAX ? count : WORKERS_MAX;
}

static void add_worker(void)
{
	sigset_t all, old;
	pthread_t thread;

	sigfillset(&all); /* only the main thread takes signals */
	pthread_sigmask(SIG_SETMASK, &all, &old);
	if (start_thread(&thread, STACK_SIZE, work, NULL) && pthread_detach(thread) == 0)
		pool.workers++;
	else
		pool.workers_max = pool.workers;
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

void job_start(struct job *job, void (*run)(void *context), void *context)
{
	pthread_mutex_lock(&pool.lock);
	*job = (struct job){ .run = run, .context = context, .state = JOB_QUEUED };
	TAILQ_INSERT_TAIL(&pool.queue, job, link);
	if (pool.workers_max < 0)
		pool.workers_max = count_workers();
	if (++pool.unfinished > pool.workers && pool.workers < pool.workers_max)
		add_worker();
	pthread_mutex_unlock(&pool.lock);
	pthread_cond_signal(&pool.queued);
}

void job_finish(struct job *job)
{
	pthread_mutex_lock(&pool.lock);
	if (job->state == JOB_QUEUED)
		run_queued(job);
	while (job->state != JOB_IDLE)
		pthread_cond_wait(&pool.done, &pool.lock);
	pthread_mutex_unlock(&pool.lock);
}

bool job_run_on_stack(size_t size, void *(*run)(void *context), void *context)
{
	pthread_t thread;

	return start_thread(&thread, size, run, context) && pthread_join(thread, NULL) == 0;
}

static __attribute__((noinline)) char touch_stack(void)
{
	volatile char frame[STACK_SIZE];

	frame[0] = 0;
	return frame[0];
}

void jobs_reserve_stack(void)
{
	void *room = mmap(NULL, STACK_SIZE + STACK_SLACK, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct rlimit limit;

	if (room == MAP_FAILED)
		pd_fail("out of memory");
	munmap(room, STACK_SIZE + STACK_SLACK);
	if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur / 2 >= STACK_SIZE)
		touch_stack();
}
