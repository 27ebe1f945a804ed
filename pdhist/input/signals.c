#include "pdhist/input/signals.h"

#include <signal.h>
#include <stdatomic.h>
#include <time.h>

enum {
	LOOK = 200, /* milliseconds between checks, since another thread may get the signal */
	QUIET = 30, /* milliseconds with no input, after which the recorder has drained */
	GRACE = 2,  /* seconds after which to stop even if input still comes */
};

/* A signal handler can report only through a global. */
static volatile struct {
	atomic_int signal;
	atomic_long time;
} asked; /* NOLINT(cppcoreguidelines-avoid-non-const-global-variables) */

static long seconds_now(void)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (long)now.tv_sec;
}

static void on_stop(int number)
{
	if (!asked.signal)
		asked.time = seconds_now();
	asked.signal = number;
}

void signals_catch(const struct pd_reader *in)
{
	struct sigaction action = { .sa_handler = on_stop, .sa_flags = SA_RESTART }, old;

	if (!in->is_live)
		return;
	sigaction(SIGTERM, &action, NULL);
	if (sigaction(SIGHUP, NULL, &old) == 0 && old.sa_handler != SIG_IGN) /* nohup */
		sigaction(SIGHUP, &action, NULL);
}

void signals_check(struct pd_reader *in, bool idle)
{
	while (idle && !asked.signal && !pd_reader_ready(in, LOOK))
		continue;
	if (asked.signal && !in->stopped)
		in->stopped = !pd_reader_ready(in, QUIET) || seconds_now() >= asked.time + GRACE;
}

int signals_received(void)
{
	return asked.signal;
}
