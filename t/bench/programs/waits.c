/*
 * With no argument: compute, sleep, wait for a lock and read a pipe, and print each function's
 * nanoseconds.  With a number: two processes wake each other that often, working a little in
 * between, and the first then sleeps once; print its nanoseconds for each part.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MEASURED __attribute__((noinline)) static void

enum { ROUNDS = 10 };

struct shared {
	pthread_mutex_t lock;
	pthread_barrier_t taken;
	int pipe[2];
};

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void spin(long long nanoseconds)
{
	for (long long end = now() + nanoseconds; now() < end;)
		for (volatile int i = 0; i < 100; i++)
			continue;
}

static void pass(int fd, int writing)
{
	char byte = 0;

	if ((writing ? write(fd, &byte, 1) : read(fd, &byte, 1)) != 1)
		exit(EXIT_FAILURE);
}

MEASURED compute(struct shared *s)
{
	(void)s;
	spin(100000000);
}

MEASURED nap(struct shared *s)
{
	(void)s;
	usleep(30000);
}

MEASURED take_lock(struct shared *s)
{
	pthread_mutex_lock(&s->lock);
	pthread_mutex_unlock(&s->lock);
}

MEASURED read_pipe(struct shared *s)
{
	pass(s->pipe[0], 0);
}

static void *hinder(void *shared)
{
	struct shared *s = shared;

	for (int round = 0; round < ROUNDS; round++) {
		pthread_mutex_lock(&s->lock);
		pthread_barrier_wait(&s->taken);
		usleep(170000);
		pthread_mutex_unlock(&s->lock);
		usleep(20000);
		pass(s->pipe[1], 1);
	}
	return NULL;
}

static int mix(struct shared *s)
{
	static const char *const names[] = { "compute", "nap", "take_lock", "read_pipe" };
	void (*const steps[])(struct shared *) = { compute, nap, take_lock, read_pipe };
	long long spent[4] = { 0 };
	pthread_t other;

	pthread_barrier_init(&s->taken, NULL, 2);
	pthread_create(&other, NULL, hinder, s);
	for (int round = 0; round < ROUNDS; round++) {
		pthread_barrier_wait(&s->taken);
		for (int i = 0; i < 4; i++) {
			long long start = now();

			steps[i](s);
			spent[i] += now() - start;
		}
	}
	for (int i = 0; i < 4; i++)
		printf("%s %lld\n", names[i], spent[i]);
	return pthread_join(other, NULL);
}

static int rally(struct shared *s, long count)
{
	int back[2];

	if (pipe(back) != 0)
		return EXIT_FAILURE;

	long long start = now();
	pid_t child = fork();

	for (long n = 0; n < count; n++) {
		pass(child ? s->pipe[1] : s->pipe[0], child != 0);
		spin(child ? 0 : 10000);
		pass(child ? back[0] : back[1], child == 0);
	}
	if (!child)
		return EXIT_SUCCESS;
	wait(NULL);

	long long middle = now();

	nap(s);
	printf("pid %d\nrally %lld\nnap %lld\n", getpid(), middle - start, now() - middle);
	return EXIT_SUCCESS;
}

int main(int argc, char *argv[])
{
	struct shared s = { .lock = PTHREAD_MUTEX_INITIALIZER };

	if (pipe(s.pipe) != 0)
		return EXIT_FAILURE;
	return argc > 1 ? rally(&s, strtol(argv[1], NULL, 10)) : mix(&s);
}
