/*
 * Newer kernels can leave the user part of a call chain to a later CALLCHAIN_DEFERRED record.
 * Samples wait here for theirs, which may never come, and keep the names and mappings that they
 * had.
 */
#pragma once

#include "pdhist/count/moment.h"
#include "pdhist/model/machine.h"

struct waiting_sample {
	struct moment moment;  /* its rises are a copy; its sample and thread are made anew */
	unsigned char *record; /* a copy */
	struct thread thread;  /* with a copy of its name */
	struct process process;
	struct space *kernel;
	uint64_t cookie;
};

struct deferred { /* set the first three, and zero the rest */
	struct machine *machine;
	void (*count)(void *context, const struct moment *moment);
	void *context;
	PD_ARRAY(struct waiting_sample) waiting;
	struct pd_buffer chain;
};

/* Such a chain ends with the marker PERF_CONTEXT_USER_DEFERRED and a cookie. */
static inline bool deferred_is_unfinished(const struct pd_items *chain)
{
	return chain->count >= 2 && pd_word(chain, chain->count - 2) == (uint64_t)-640;
}

/* Keep a sample whose chain is unfinished. */
void deferred_hold(struct deferred *d, const struct moment *moment, const struct pd_record *rec);

/* Count the samples that rec completes.  False if it is malformed. */
bool deferred_complete(struct deferred *d, const struct pd_event *event,
		       const struct pd_record *rec);

void deferred_give_up(struct deferred *d); /* count all that wait, with no user frames */
void deferred_finish(struct deferred *d);  /* the same, and free d's parts */
