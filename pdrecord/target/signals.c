#include "pdrecord/target/signals.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"

static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE, SIGUSR2 };

/* A handler, on either thread, has no other way to tell.  Only it uses `milliseconds`. */
static volatile struct {
	atomic_int signal, from_terminal, reader_gone, child, snapshot;
	int64_t milliseconds;
} first; /* NOLINT(cppcoreguidelines-avoid-non-const-global-variables) */

static void on_stop(int number, siginfo_t *info, void *context)
{
	(void)context;

	/* timeout(1) signals its child and then its group, so a quick repeat means nothing. */
	int64_t milliseconds = (int64_t)(pd_clock_now() / PD_MILLISECOND);
	if (!first.signal) {
		first.milliseconds = milliseconds;
		first.from_terminal = info->si_code == SI_KERNEL;
		first.signal = number;
	} else if (milliseconds - first.milliseconds > 1000) {
		if (first.child && waitpid(first.child, NULL, WNOHANG) == 0)
			kill(first.child, SIGKILL);
		signal(number, SIG_DFL);
		raise(number);
	}
}

/* To return would make the write fail, and the process exit before it has ended its command. */
static void on_pipe(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (!first.signal)
		first.signal = number;
	if (info->si_pid != getpid()) /* it was sent, and no write has failed */
		return;
	first.reader_gone = true;
	for (;;)
		pause();
}

static void on_child(int number)
{
	(void)number; /* it has ended a wait, which is all that it is for */
}

static void on_snapshot(int number)
{
	(void)number;
	first.snapshot = true;
}

bool signals_take_snapshot_request(void)
{
	return atomic_exchange(&first.snapshot, false);
}

sigset_t signals_catch(pid_t child)
{
	struct sigaction stop = { .sa_sigaction = on_stop, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction broken = { .sa_sigaction = on_pipe, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigaction ended = { .sa_handler = on_child, .sa_flags = SA_NOCLDSTOP | SA_RESTART };
	struct sigaction snapshot = { .sa_handler = on_snapshot, .sa_flags = SA_RESTART };
	struct sigaction hangup;
	sigset_t held, waiting;

	first.child = child;
	sigfillset(&stop.sa_mask);
	sigaction(SIGINT, &stop, NULL);
	sigaction(SIGTERM, &stop, NULL);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
		sigaction(SIGHUP, &stop, NULL);
	sigaction(SIGCHLD, &ended, NULL);
	sigaction(SIGPIPE, &broken, NULL);
	sigaction(SIGUSR2, &snapshot, NULL);

	sigemptyset(&held);
	sigaddset(&held, SIGCHLD);
	sigaddset(&held, SIGPIPE);
	sigprocmask(SIG_BLOCK, &held, &waiting);
	sigaddset(&waiting, SIGPIPE);
	sigdelset(&waiting, SIGCHLD);
	return waiting;
}

sigset_t signals_ignored(void)
{
	struct sigaction action;
	sigset_t ignored;

	sigemptyset(&ignored);
	for (size_t i = 0; i < PD_COUNT(caught); i++)
		if (sigaction(caught[i], NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			sigaddset(&ignored, caught[i]);
	return ignored;
}

void signals_release(const sigset_t *ignored)
{
	for (size_t i = 0; i < PD_COUNT(caught); i++)
		signal(caught[i], sigismember(ignored, caught[i]) ? SIG_IGN : SIG_DFL);
}

void signals_enter_writer(void)
{
	sigset_t held;

	sigfillset(&held);
	sigdelset(&held, SIGPIPE);
	pthread_sigmask(SIG_SETMASK, &held, NULL);
}

void signals_die_of_pipe(void)
{
	signal(SIGPIPE, SIG_DFL);
	signals_enter_writer();
	raise(SIGPIPE);
	_exit(EXIT_FAILURE);
}

struct stop_request signals_stop_request(void)
{
	int number = first.signal;

	return (struct stop_request){ .signal = number,
				      .from_terminal = first.from_terminal,
				      .reader_gone = first.reader_gone };
}
