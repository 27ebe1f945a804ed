/* Reading a recording in time order. */
#pragma once

#include "common/stream/order.h"
#include "pdinject/duration/lookahead.h"

/* A record, with what every step asks of it.  All of it is lent. */
struct ordered {
	struct pd_record rec;
	const struct pd_chunk *chunk;
	const struct pd_event *event; /* of a sample whose fixed fields fit; else NULL */
	uint64_t time;		      /* or 0 */
};

static inline struct ordered ordered_of(const struct pd_meta *meta, struct pd_record rec,
					const struct pd_chunk *chunk)
{
	const struct pd_event *event =
	    rec.type == PERF_RECORD_SAMPLE ? pd_event_of(meta, &rec) : NULL;

	if (!event || rec.size < event->layout.fixed)
		return (struct ordered){ rec, chunk, NULL, pd_record_time(meta, &rec) };

	uint64_t time = event->layout.time ? pd_load64(rec.data + event->layout.time) : 0;

	return (struct ordered){ rec, chunk, event, time == UINT64_MAX ? 0 : time };
}

/* Show `take` each record until the end, and keep `ahead` up. */
void ordered_read(struct pd_reader *in, struct loss_lookahead *ahead,
		  void (*take)(void *context, const struct ordered *next), void *context);
