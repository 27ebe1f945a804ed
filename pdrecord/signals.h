/* The signals that end a recording: SIGINT, SIGTERM and SIGHUP. */
#ifndef PDRECORD_SIGNALS_H
#define PDRECORD_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

struct stop_request {
	int signal; /* 0 if there has been none */
	bool from_terminal;
};

/*
 * Note the first such signal.  Another, over a second later, kills the process, as a way out
 * when the reader is stuck.  SIGCHLD is held back, except under the mask that this returns.
 */
sigset_t signals_catch(void);

struct stop_request signals_stop_request(void);

#endif
