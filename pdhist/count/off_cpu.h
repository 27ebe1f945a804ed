/* Time off the CPU: the samples of offcpu-time, from pdinject -s or from perf record --off-cpu. */
#pragma once

#include "common/hist/hist.h"
#include "common/record/meta.h"

struct off_cpu {		   /* zero it to begin */
	PD_ARRAY(uint8_t) timings; /* by event: 1 + its enum pd_timing, or 0 */
	struct pd_buffer chain;
};

/* pd_event_timing(), but quick enough for each sample. */
enum pd_timing off_cpu_timing(struct off_cpu *w, const struct pd_meta *meta,
			      const struct pd_event *event);

/* Whether the event's samples may need off_cpu_unpack(). */
bool off_cpu_is_packed(const struct pd_meta *meta, const struct pd_event *event);

/*
 * Newer versions of perf pack an off-CPU sample into its raw data.  Move that to the usual fields,
 * which are valid until the next call.  False if it is malformed.
 */
bool off_cpu_unpack(struct off_cpu *w, const struct pd_meta *meta, struct pd_sample *sample,
		    uint16_t *mode);

/* The state that a SWITCH record enters.  For an off-CPU sample, add SWITCH_OUT to misc. */
static inline enum pd_state off_cpu_state(uint16_t misc)
{
	return !(misc & PERF_RECORD_MISC_SWITCH_OUT)	    ? PD_RUNNING
	       : misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? PD_PREEMPTED
							    : PD_WAITING;
}

void off_cpu_free(struct off_cpu *w);
