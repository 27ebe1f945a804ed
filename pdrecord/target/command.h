/* The command to run.  Once it has started, it runs on if pdrecord fails or is killed. */
#pragma once

#include <sys/types.h>

#include "pdrecord/target/signals.h"

struct command {
	const char *name;
	pid_t pid;
	int channel; /* carries the word to start, and the error if that fails */
	bool diverted, ended;
	int status; /* as a shell gives it */
	sigset_t ignored;
};

/*
 * Fork a process that waits to become argv.  divert sends its stdout to our stderr, and `ignored`
 * is from signals_ignored().
 */
struct command command_prepare(char *const argv[], bool divert, sigset_t ignored);

/* Let it exec.  If it cannot, say why; it has then ended with 127 or 126, as in a shell. */
bool command_start(struct command *command);

bool command_has_ended(struct command *command);

/*
 * Give its status.  If it still runs, it gets the signal that stopped us, SIGTERM if it
 * outlives that by a second, and SIGKILL five seconds later.  So end the orphans that it leaves.
 */
int command_finish(struct command *command, struct stop_request stop);
