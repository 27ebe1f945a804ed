/* What the decoders share: what the stream has said so far, and where their samples go. */
#pragma once

#include "common/record/sideband.h"
#include "common/record/time_conv.h"
#include "common/stream/writer.h"
#include "pdauxdecode/auxtrace/aux_data.h"
#include "pdauxdecode/auxtrace/itrace.h"
#include "pdauxdecode/auxtrace/queues.h"
#include "pdauxdecode/auxtrace/threads.h"

/* Where an AUX buffer was truncated while recording. */
struct truncation {
	int32_t cpu, tid;
	uint64_t position;
};

enum { TRUNCATIONS_KEPT = 256 };

struct aux_context {
	struct pd_reader *in;
	struct pd_writer *out;
	const struct itrace *itrace;
	struct threads threads;	    /* has switches only for a decoder that is on_request */
	struct pd_time_conv clock;  /* all zero without a TIME_CONV record */
	struct pd_buffer build_ids; /* the BUILD_ID records so far, under --itrace */
	struct queues queues;
	struct pd_buffer records; /* decoders append their output here */
	size_t counted;		  /* how many of those bytes the queues know of */
	uint64_t truncated;	  /* how many AUX buffers were truncated */
	struct truncation truncations[TRUNCATIONS_KEPT]; /* a ring of the latest */
	bool skipped;
};

/* Report a damaged trace.  The stream itself is sound, so later stages see only a loss. */
#define AUX_SKIP(ctx, ...) ((ctx)->skipped = true, pd_reader_report((ctx)->in, __VA_ARGS__))

/*
 * Promise that the queue will give no more samples from before that time.  This also writes the
 * records when enough have gathered, so call it often.
 */
void aux_advance(struct aux_context *ctx, uint32_t queue, uint64_t time);

uint64_t aux_reached(struct aux_context *ctx, uint32_t queue); /* the latest time so promised */
void aux_flush(struct aux_context *ctx);	/* write the records, which are samples */
void aux_flush_others(struct aux_context *ctx); /* the same for any other records */

/*
 * Fill in the sample's CPU from data, and the thread and process that ran there at that time.  tid
 * is the thread that the trace itself names, or -1.  Returns the time of the CPU's last switch.
 */
uint64_t aux_find_thread(struct aux_context *ctx, const struct aux_data *data, int32_t tid,
			 uint64_t time, struct pd_sample *sample);

/* Whether data's queue was truncated at that position, or just before its padding. */
bool aux_was_truncated_at(const struct aux_context *ctx, const struct aux_data *data,
			  uint64_t position);

/* Write an AUXTRACE_ERROR record for the cpu, pid, tid, ip and time of where. */
void aux_put_error(struct aux_context *ctx, int32_t code, const struct pd_sample *where,
		   const char *text);
