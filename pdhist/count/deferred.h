/*
 * Newer kernels can leave the user part of a call chain to a later CALLCHAIN_DEFERRED record.
 * Samples wait here for theirs, which may never come.
 */
#ifndef PDHIST_DEFERRED_H
#define PDHIST_DEFERRED_H

#include "common/meta.h"

struct waiting_sample {
	const struct pd_event *event;
	unsigned char *record; /* a copy */
	int32_t tid;
	uint64_t cookie;
};

struct deferred { /* set count and context, and zero the rest */
	void (*count)(void *context, const struct pd_event *event, const struct pd_sample *sample,
		      uint16_t misc);
	void *context;
	PD_ARRAY(struct waiting_sample) waiting;
	struct pd_buffer chain;
};

/* Such a chain ends with the marker PERF_CONTEXT_USER_DEFERRED and a cookie. */
static inline bool deferred_is_unfinished(const struct pd_items *chain)
{
	return chain->count >= 2 && pd_word(chain, chain->count - 2) == (uint64_t)-640;
}

/* Keep the sample if its chain is unfinished. */
bool deferred_hold(struct deferred *d, const struct pd_event *event, const struct pd_record *rec,
		   const struct pd_sample *sample);

/* Count the samples that rec completes.  False if it is malformed. */
bool deferred_complete(struct deferred *d, const struct pd_event *event,
		       const struct pd_record *rec);

void deferred_finish(struct deferred *d); /* counts the rest as they are, and frees d's parts */

#endif
