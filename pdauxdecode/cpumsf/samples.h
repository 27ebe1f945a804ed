/* From a block's entries to SAMPLE records. */
#pragma once

#include "pdauxdecode/cpumsf/block.h"
#include "pdauxdecode/model/tids.h"
#include "pdauxdecode/samples/events.h"

struct sampler {
	struct made_event event;
	struct pd_sample sample; /* kept, as most of it stays zero */
	uint64_t frequency;	 /* 0 if the event has a period */
	struct tids *tids;	 /* set it first */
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
