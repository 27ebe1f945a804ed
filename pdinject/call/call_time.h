/* The events call-time and syscall-time: their declarations and samples.  See pd-stream(5). */
#pragma once

#include "pdinject/call/during.h"
#include "pdinject/call/syscall_symbols.h"

struct call_time { /* set the first five to begin */
	const struct pd_meta *meta;
	const struct probe_event *probe_events;
	const struct sink *next;
	struct during *during; /* or NULL */
	struct open_calls *open;

	bool has_filtered;	      /* `during` has finished, so no more samples are to pass */
	const struct pd_chunk *chunk; /* of the record at hand */
	uint64_t now;		      /* the latest time of any */

	struct perf_event_attr attrs[CALL_KINDS];
	uint64_t ids[CALL_KINDS]; /* 0 for a kind that the recording lacks */
	struct syscall_symbols system_calls;
	struct pd_buffer records, chain;
};

/* `declared` is what the next step knows, and learns from each record that it is given. */
void call_time_declare(struct call_time *t, const struct pd_meta *declared);

void call_time_pass(struct call_time *t,
		    const struct pd_record *rec); /* one that is no thread's sample */

/*
 * Write the sample of a call that is still open, and give its duration.  It has ended with the
 * sample `end`; or, if that is NULL, at an unknown time.  It is left out if records were lost.
 */
uint64_t call_time_put(struct call_time *t, const struct open_call *call, int32_t tid,
		       const struct pd_sample *end);

void call_time_free(struct call_time *t);
