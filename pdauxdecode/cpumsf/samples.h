/* From a block's entries to SAMPLE records. */
#pragma once

#include "pdauxdecode/cpumsf/block.h"
#include "pdauxdecode/cpumsf/tids.h"

/* The id of the event that is announced for the decoded samples; the kernel's count from 1. */
#define DECODED_ID UINT64_C(0x7064617578000001)

struct sampler {
	struct perf_event_attr attr; /* of the decoded samples */
	struct pd_layout layout;
	uint64_t id;
	uint64_t frequency; /* 0 if the event has a period */
	struct tids tids;
};

/*
 * Set up for source's samples, and append the records that announce their event.  False if the
 * stream's other events leave no way to tell the new samples from theirs.
 */
bool sampler_init(struct sampler *s, const struct pd_meta *meta, const struct pd_event *source,
		  struct pd_buffer *out);

/* Append entry n's sample, if it gives one.  No time is put before not_before. */
void sampler_put(struct sampler *s, const struct block *block, size_t n, int32_t cpu,
		 uint64_t not_before, struct pd_buffer *out);
