/*
 * How far each CPU's AUX queue has come, and so which rounds may be passed on.  AUX data arrives
 * long after the other records of its time, so the input's rounds promise nothing about it.
 */
#pragma once

#include "common/record/record.h"

enum { QUEUES_MAX = 8192 };

struct queue {
	bool awaited;	  /* it exists, and has not been given up as silent */
	uint64_t reached; /* no sample of it that is still to come is older */
};

struct queues { /* zero it to begin, and free(all.items) to end */
	PD_ARRAY(struct queue) all;
	uint64_t latest;   /* the greatest time written */
	uint64_t mark;	   /* what that was at the last round passed on */
	uint64_t withheld; /* bytes written since then */
};

/* Wait for that queue from now on.  NULL if its number is past the limit. */
struct queue *queues_await(struct queues *queues, uint64_t number);

static inline void queues_note_written(struct queues *queues, uint64_t time, size_t size)
{
	queues->latest = time > queues->latest ? time : queues->latest;
	queues->withheld += size;
}

/* At a round of the input: whether to pass it on. */
bool queues_end_round(struct queues *queues);
