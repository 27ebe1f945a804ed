/*
 * --during: keep only the samples that fell within a slow call of their thread.  A sample is held
 * until that is known, and so are the records after it, which keeps the stream in order.
 */
#pragma once

#include "pdinject/call/open_calls.h"
#include "pdinject/sink.h"

struct during;

/* Borrows calls and next. */
struct during *during_new(uint64_t slow, const struct open_calls *calls, const struct sink *next);

/* A record that passes in any case; and a thread's sample.  The time may be 0 for the first. */
void during_pass(struct during *d, const struct pd_record *rec, const struct pd_chunk *chunk,
		 uint64_t time);
void during_offer(struct during *d, const struct pd_record *rec, const struct pd_chunk *chunk,
		  uint64_t time, int32_t tid);

/* A call of that thread has lasted so long, up to the sample that was offered last. */
void during_note_call(struct during *d, int32_t tid, uint64_t start, uint64_t duration);

void during_settle(struct during *d, int32_t tid); /* the thread may have no open call any more */

/* Write the rest, warn of what fell short, and free d. */
void during_finish(struct during *d, const struct pd_chunk *chunk);
