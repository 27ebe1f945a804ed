/* --control: perf's protocol, by which a program says what to record. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "pdrecord/system/machine.h"

enum control_verb {
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_SNAPSHOT,
	CONTROL_STOP,
	CONTROL_PING,
	CONTROL_EVLIST,
	CONTROL_UNKNOWN
};

struct control_command {
	enum control_verb kind;
	const char *argument; /* such as an event's name; valid until the next command */
};

struct control_fd {
	int in, ack; /* or -1 */
	char line[1024];
	size_t size;
	uint64_t due; /* when to stop waiting for a newline; 0 for never */
};

/* text is the option's, or NULL.  Exits if it is wrong. */
struct control_fd control_fd_open(const char *text);

/*
 * False if none has come.  One that is not known costs a warning.  `names` are those of the events,
 * by which a command that lacks its newline is known to be whole.
 */
bool control_fd_next(struct control_fd *c, const struct names *names,
		     struct control_command *command);

void control_fd_acknowledge(const struct control_fd *c);
