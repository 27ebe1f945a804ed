/*
 * Our probes in tracefs.  They can be inherited, which those of the uprobe PMU cannot, but the
 * kernel keeps them until it is told.  So a janitor process removes them when we are gone, and
 * should that be killed too, the next recorder does.
 */
#pragma once

#include "pdrecord/elf/binary.h"

struct registry *registry_open(void); /* exits without the privilege; call it before any thread */

struct probe {
	const struct binary *binary;
	uint64_t address, semaphore; /* the second may be 0 */
	const char *fields; /* as uprobe_events takes them; the same names for all of an event */
};

void registry_add(struct registry *r, const char *event, const struct probe *probe); /* or exits */

char *registry_tracepoint(const struct registry *r, const char *event); /* the caller frees it */

void registry_close(struct registry *r); /* once the events are closed; r may be NULL */
