#include "pdrecord/signals.h"

#include <stdint.h>
#include <time.h>

/* A handler has no other way to tell.  Only it uses `milliseconds`. */
static volatile struct {
	sig_atomic_t signal, from_terminal;
	int64_t milliseconds;
} first; /* NOLINT(cppcoreguidelines-avoid-non-const-global-variables) */

static void on_stop(int number, siginfo_t *info, void *context)
{
	struct timespec now = { 0 };

	(void)context;
	clock_gettime(CLOCK_MONOTONIC, &now);

	/* timeout(1) signals its child and then its group, so a quick repeat means nothing. */
	int64_t milliseconds = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
	if (!first.signal) {
		first.milliseconds = milliseconds;
		first.from_terminal = info->si_code == SI_KERNEL;
		first.signal = number;
	} else if (milliseconds - first.milliseconds > 1000) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

static void on_child(int number)
{
	(void)number; /* it has ended a wait, which is all that it is for */
}

sigset_t signals_catch(void)
{
	struct sigaction stop = { .sa_sigaction = on_stop, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction child = { .sa_handler = on_child, .sa_flags = SA_NOCLDSTOP | SA_RESTART };
	struct sigaction hangup;
	sigset_t held, waiting;

	sigfillset(&stop.sa_mask);
	sigaction(SIGINT, &stop, NULL);
	sigaction(SIGTERM, &stop, NULL);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
		sigaction(SIGHUP, &stop, NULL);
	sigaction(SIGCHLD, &child, NULL);

	sigemptyset(&held);
	sigaddset(&held, SIGCHLD);
	sigprocmask(SIG_BLOCK, &held, &waiting);
	sigdelset(&waiting, SIGCHLD);
	return waiting;
}

struct stop_request signals_stop_request(void)
{
	int number = first.signal;

	return (struct stop_request){ .signal = number, .from_terminal = first.from_terminal };
}
