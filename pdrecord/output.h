/* The one way by which records reach the stream. */
#ifndef PDRECORD_OUTPUT_H
#define PDRECORD_OUTPUT_H

#include "common/writer.h"
#include "pdrecord/counters.h"

struct output {
	struct pd_writer *writer;
	struct pd_buffer records; /* whole ones, not yet written */
	uint64_t samples, lost;
	unsigned rounds_owed; /* before a reader may release the latest records */
};

struct output output_open(const struct pd_options *opt);

/* Write and flush what has been appended to out->records. */
void output_flush(struct output *out);

/* Empty every ring, end the round, and flush. */
void output_round(struct output *out, const struct counters *set);

/* After the last round: account for all that was lost, and finish the stream. */
void output_close(struct output *out, const struct counters *set, const struct event *first);

/*
 * End a record that stands for one of the kernel's.  Its trailer is all zeros, which means the
 * first event and no time.
 */
void made_up_end(struct pd_buffer *b, size_t start, const struct event *first);

#endif
