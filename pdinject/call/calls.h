/* --calls: each entry and its return become one sample, whose period is the time between them. */
#pragma once

#include "pdinject/duration/ordered.h"
#include "pdinject/sink.h"

/*
 * Borrows all.  meta describes the records that it is given, and `declared` those that next is.
 * `slow` is the time of --during, or 0.
 */
struct calls *calls_new(struct pd_reader *in, const struct loss_lookahead *ahead,
			const struct pd_meta *meta, const struct pd_meta *declared,
			const struct sink *next, uint64_t slow);

/* Take a record in time order.  The first form suits ordered_read(), and the second a sink. */
void calls_take(void *calls, const struct ordered *next);
void calls_push(void *calls, const struct pd_record *rec, const struct pd_chunk *chunk);

void calls_finish(struct calls *c); /* and free it */
