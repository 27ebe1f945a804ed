/* From the rings to the queue: what is kept, what is dropped, and the account of it. */
#pragma once

#include "pdrecord/capture/buffers.h"
#include "pdrecord/capture/queue.h"

/* Borrows all its arguments. */
struct sampler *sampler_new(const struct options *opt, const struct event_list *events,
			    const struct counters *set, const struct buffers *buffers,
			    struct queue *queue);

/* Empty every ring, and end the round. */
void sampler_round(struct sampler *s);

/* Once the counters are disabled: the last round, -s's totals and all losses.  Frees s. */
void sampler_finish(struct sampler *s);
