/* Attaching to processes that may be creating threads meanwhile. */
#pragma once

#include "pdrecord/system/id_set.h"
#include "pdrecord/target/target.h"

/* attach.c */

struct attacher {
	void (*open)(void *context, int tid); /* all events, on one thread */
	void (*close_all)(void *context);
	void *context;
};

/*
 * See that every thread has the events, as its own or by inheritance, and add the new ones to
 * the target.  True if some may have both; see capture/duplicates.c.
 */
bool attach(const struct attacher *attacher, struct target *target, const struct options *opt);

/* inheritance.c */

struct switch_log *switch_log_new(const struct id_set *cpus); /* borrows cpus */
void switch_log_add(struct switch_log *w, int tid);

/* Whether the thread is known to have inherited one.  There is no telling until it has run. */
bool switch_log_has_thread(struct switch_log *w, int tid);

void switch_log_free(struct switch_log *w);
