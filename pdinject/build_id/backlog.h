/*
 * Output that waits.  A sample can precede, by a round, the MMAP that explains it; while it waits
 * here, a build-id written straight to the writer still comes first.  The wait ends after two
 * rounds, after 4 MB, or when the input falls silent.  Records keep their order.
 */
#pragma once

#include "common/stream/writer.h"

enum { BACKLOG_BATCHES = 16, BACKLOG_BATCH_BYTES = 256 << 10 };

struct batch {
	struct pd_buffer records;
	uint64_t until; /* the number of rounds that frees it */
};

struct backlog {
	struct pd_reader *in;
	struct pd_writer *out;
	struct batch batches[BACKLOG_BATCHES]; /* a ring */
	size_t first, count;
	uint64_t rounds;
};

/* Borrows in and out, and takes in->on_refill. */
void backlog_init(struct backlog *b, struct pd_reader *in, struct pd_writer *out);
void backlog_finish(struct backlog *b); /* writes what is left, and frees it */

void backlog_add(struct backlog *b, const struct pd_record *rec, bool wait);

/* Pass on the record just read.  With `wait`, it and all after it are held back. */
static inline void backlog_pass(struct backlog *b, const struct pd_record *rec, bool wait)
{
	if (wait || b->count)
		backlog_add(b, rec, wait);
	else
		pd_pass(b->out, rec);
}
