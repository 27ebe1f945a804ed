/* The signals that end a recording: SIGINT, SIGTERM, SIGHUP and SIGPIPE. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct stop_request {
	int signal; /* 0 if there has been none */
	bool from_terminal;
	bool reader_gone; /* the writing thread has met a closed pipe, and will never go on */
};

/*
 * Note the first such signal.  Another, over a second later, kills the process and its child (0
 * for none), as a way out when either is stuck.
 * SIGCHLD is held back, except under the mask that this returns.
 */
sigset_t signals_catch(pid_t child);

bool signals_take_snapshot_request(void); /* whether SIGUSR2 has come since the last call */

/* Those that signals_catch() is about to catch, and that are ignored until then. */
sigset_t signals_ignored(void);
void signals_release(const sigset_t *ignored); /* in a child, put them back as they were */

void signals_enter_writer(void); /* leave the calling thread SIGPIPE, and that alone */
struct stop_request signals_stop_request(void);
_Noreturn void signals_die_of_pipe(void); /* as any filter would have, long before */
