/* A reading: all that is read from a thread's memory to go with one of its samples. */
#pragma once

#include "common/record/loss_counters.h"
#include "pdrecord/runtimes.h"
#include "pdrecord/stack/stack.h"

/* The runtime that a process runs.  A child shares it until it runs another program. */
struct found_runtime {
	size_t number; /* in the table */
	void *process; /* from its find() */
	size_t users;
};

struct reading { /* zero it to begin */
	struct remote_thread thread;
	uint64_t first, last; /* the times of the samples that it serves */
	uint64_t ended;
	uint64_t held; /* the nanoseconds before that for which the thread was kept off its CPU */

	bool has_frames;
	struct named_frames frames;
	struct deep_stack deep;
	enum pd_loss failure; /* why one of those two is missing, or 0 */

	struct reading *next;
};

/* What a thread of the recorder keeps from one reading to the next. */
struct reading_cache *reading_cache_new(void);
void reading_cache_free(struct reading_cache *cache);

void reading_clear(struct reading *r);
void reading_free(struct reading *r); /* r itself too; NULL is allowed */

/* Each adds its part.  The caller must show that the thread stood still. */
void reading_add_frames(struct reading *r, struct reading_cache *cache,
			const struct found_runtime *found, const struct perf_event_attr *attr,
			const struct pd_sample *sample);
void reading_add_deep_stack(struct reading *r, struct reading_cache *cache,
			    const struct perf_event_attr *attr, const struct pd_sample *sample);
