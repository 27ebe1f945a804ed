/* From readings to the stream's private records, with the count of those that are missing. */
#pragma once

#include "pdrecord/remote_reader/reading.h"
#include "pdrecord/step/step.h"

/* Whether a sample's stack is to be whole, and its dump may not have all of it. */
bool readings_want_deep_stack(const struct capture *c, const struct perf_event_attr *attr,
			      const struct pd_sample *sample);

/*
 * Append a reading to `records`, for that task's sample of that time.  A reading that has a deep
 * stack must go straight to the batch.  So do the names of new functions, whatever `records` is.
 */
void readings_put(struct capture *c, struct task *task, const struct reading *reading,
		  uint64_t time, struct pd_buffer *records);

/* Count a sample of that task, whose reading may be NULL.  `cause` is why, or else 0. */
void readings_count(struct capture *c, const struct task *task, const struct reading *reading,
		    enum pd_loss cause);

void readings_note_denial(struct capture *c, int32_t pid, const struct runtime *runtime); /* once */
