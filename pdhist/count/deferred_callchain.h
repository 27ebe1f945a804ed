/*
 * Newer kernels can defer the user part of a call chain to a later CALLCHAIN_DEFERRED record.  A
 * sample waits here for that record, which may never come.  It keeps the thread's name and the
 * mappings of its own time.
 */
#pragma once

#include "pdhist/count/sample_info.h"
#include "pdhist/model/machine.h"

struct waiting_sample {
	struct sample_info info; /* owns its deltas; its sample and thread are set on release */
	unsigned char *record;	 /* a copy */
	struct thread thread;	 /* with a copy of its name */
	struct process process;
	struct address_space *kernel;
	uint64_t cookie;
};

struct deferred { /* set the first three, and zero the rest */
	struct machine *machine;
	void (*count)(void *context, const struct sample_info *info);
	void *context;
	PD_ARRAY(struct waiting_sample) waiting;
	struct pd_buffer chain;
};

/* An unfinished chain ends with PERF_CONTEXT_USER_DEFERRED and a cookie. */
static inline bool deferred_is_unfinished(const struct pd_items *chain)
{
	return chain->count >= 2 && pd_word(chain, chain->count - 2) == (uint64_t)-640;
}

/* Keep a sample whose chain is unfinished. */
void deferred_add(struct deferred *d, const struct sample_info *info, const struct pd_record *rec);

/* Count the samples that rec completes.  False if it is malformed. */
bool deferred_complete(struct deferred *d, const struct pd_event *event,
		       const struct pd_record *rec);

/* Count the waiting samples from before `until`, without their user frames. */
void deferred_flush(struct deferred *d, uint64_t until);

void deferred_finish(struct deferred *d); /* flush them all, and free what d holds */
