/* What the tests' programs have in common.  `build` in live.sh includes it. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A function that keeps its name and its frame. */
#define KEPT __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static inline double milliseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/*
 * Use so many milliseconds of CPU time, nearly all in the caller's own code.  Each multiplication
 * waits for the last, which takes about as long on every processor; a volatile counter does not.
 */
#define BURN(time)                                                                                 \
	for (double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + (time);                          \
	     milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;)                                         \
		for (unsigned turn = 0, power = 3; turn < 16000; turn++) {                         \
			power *= power * power;                                                    \
			__asm__ volatile("" : "+r"(power));                                        \
		}

static inline pthread_t spawn(void *(*body)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, body, argument))
		abort();
	return thread;
}

/* Tell the test, which waits for a file of that name. */
static inline void announce(const char *name)
{
	close(creat(name, 0666));
}

static inline void await_file(const char *name)
{
	while (access(name, F_OK) != 0)
		usleep(2000);
}
