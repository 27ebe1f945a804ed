/* What every kind of decoder is given: what the stream has said, and where its samples go. */
#pragma once

#include "common/record/sideband.h"
#include "common/stream/writer.h"
#include "pdauxdecode/model/clock.h"
#include "pdauxdecode/model/tids.h"
#include "pdauxdecode/model/turns.h"
#include "pdauxdecode/samples/itrace.h"
#include "pdauxdecode/stream/queues.h"

struct host {
	struct pd_reader *in;
	struct pd_writer *out;
	const struct itrace *itrace;
	struct tids tids;
	struct turns turns;	    /* kept only for a kind that is decoded on request */
	struct clock clock;	    /* all zero without a TIME_CONV record */
	struct pd_buffer build_ids; /* the BUILD_ID records so far, under --itrace */
	struct queues queues;
	struct pd_buffer records; /* append samples, or in start() the events' records */
	size_t counted;		  /* bytes of those that the queues know of */
	uint64_t truncated;	  /* AUX buffers, while recording */
	bool skipped;
};

/* Report a damaged trace.  The stream around it is sound, so later stages take it as a loss. */
#define HOST_SKIP(host, ...) ((host)->skipped = true, pd_reader_report((host)->in, __VA_ARGS__))

/* Promise that the queue will give no sample before that time.  Call it often: it also writes. */
void host_advance(struct host *host, uint32_t queue, uint64_t time);

uint64_t host_reached(struct host *host, uint32_t queue); /* the latest time so promised */
void host_flush(struct host *host);			  /* when the records are samples */
void host_flush_others(struct host *host);		  /* when they are not */

/* Write an AUXTRACE_ERROR record for the cpu, pid, tid, ip and time of where. */
void host_put_error(struct host *host, int32_t code, const struct pd_sample *where,
		    const char *text);
