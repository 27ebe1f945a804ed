/*
 * Tracks how far each AUX queue has been decoded, to decide which FINISHED_ROUND records may be
 * passed on.  AUX data arrives long after the other records of its time, so the input's rounds
 * promise nothing about it.
 */
#pragma once

#include "common/base/map.h"
#include "common/record/record.h"

enum { QUEUES_MAX = 8192 };

struct queue {
	bool awaited;	  /* it exists, and has not been given up as silent */
	uint64_t reached; /* it will give no more samples from before this time */
};

struct queues { /* zero it to begin */
	PD_ARRAY(struct queue) all;
	struct pd_map origins;	/* the CPUs and threads that are traced */
	size_t origins_awaited; /* how many of those have had no data yet */
	uint64_t latest;	/* the greatest time written */
	uint64_t mark;		/* the value of latest at the last round that was passed on */
	uint64_t withheld;	/* bytes written since then */
};

/* Make rounds wait for that queue.  Returns NULL if its number is past the limit. */
struct queue *queues_await(struct queues *queues, uint64_t number);

/* Make rounds wait for that CPU's data, or for that thread's if cpu is -1. */
void queues_expect(struct queues *queues, int32_t cpu, int32_t tid);

/* Note which queue that CPU or thread uses.  Returns false if its number is past the limit. */
bool queues_note_data(struct queues *queues, uint32_t number, int32_t cpu, int32_t tid);

static inline void queues_note_written(struct queues *queues, uint64_t time, size_t size)
{
	queues->latest = time > queues->latest ? time : queues->latest;
	queues->withheld += size;
}

/* Call this at each FINISHED_ROUND of the input.  Returns whether to pass the record on. */
bool queues_end_round(struct queues *queues);

void queues_free(struct queues *queues);
