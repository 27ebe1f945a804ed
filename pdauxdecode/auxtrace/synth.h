/* Synthesizing events and samples from a trace. */
#pragma once

#include "common/stream/reader.h"

struct synth_event {
	struct perf_event_attr attr;
	uint64_t id; /* 0 if it was not declared */
};

struct synth { /* set the first three */
	const struct pd_meta *meta;
	const struct pd_event *source; /* the trace's event */
	struct pd_buffer *out;
	uint64_t count;
};

/*
 * Find the trace's own event by the attr type that the AUXTRACE_INFO record at offset gives.  If
 * there is none, or the stream cannot take new events, report it and return NULL.
 */
const struct pd_event *synth_find_source(struct pd_reader *in, uint64_t offset, uint64_t type,
					 const char *trace_name);

/*
 * Append the records that declare a new event.  Its samples have an IP, a thread, a period, the
 * source's time and CPU, and `fields`: any of ADDR, CALLCHAIN, BRANCH_STACK, WEIGHT and DATA_SRC.
 * In a stream without IDENTIFIER, they have ADDR only if the existing events do.
 */
struct synth_event synth_declare_event(struct synth *a, const char *name, uint64_t hardware_config,
				       uint64_t period, uint64_t fields);

/* Give a sample the event's id, and append it.  mode is a PERF_RECORD_MISC_*. */
void synth_put_sample(struct pd_buffer *out, const struct synth_event *event, uint16_t mode,
		      struct pd_sample *sample);
