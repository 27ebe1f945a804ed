/* From what the user names to tracepoints.  Each of these exits with the reason if it cannot. */
#pragma once

#include "pdrecord/probe/program.h"

struct probes { /* set the first two, and zero the rest */
	const struct target *target;
	char *const *command;
	struct binaries binaries;
	struct registry *registry;
	unsigned events;
};

/* "uprobe:BINARY:FUNCTION" or "usdt:BINARY:PROVIDER:NAME".  The caller frees the tracepoint. */
char *probes_make(struct probes *p, const char *text);

/* For lists of [BINARY:]FUNCTION.  The caller frees the two tracepoints. */
void probes_time(struct probes *p, const char *const lists[], size_t count, char **entries,
		 char **exits);

void probes_forget_binaries(struct probes *p); /* when all are made */
