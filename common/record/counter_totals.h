/* Counters' running totals. */
#pragma once

#include "common/record/meta.h"

struct pd_counter_total {
	uint64_t id, value;
	int32_t tid;
};

/* What a counter has counted since it was last read. */
struct pd_delta {
	const struct pd_event *event;
	uint64_t period;
};

/* A number for each counter.  Zero it to begin. */
struct pd_counter_totals {
	PD_ARRAY(struct pd_counter_total) all;
	struct pd_index index;
	PD_ARRAY(struct pd_delta) deltas; /* of the last sample */
	uint64_t undeclared;		  /* readings of no declared event */
};

/* 0 at first, and lent until the next call.  tid is 0 unless each thread has its own. */
uint64_t *pd_counter_total_of(struct pd_counter_totals *totals, uint64_t id, int32_t tid);

/*
 * Fill in readings->rises with what a sample of event stands for: itself, or, if it reads counters,
 * one sample of each that has risen.  Give it every sample, in its recorder's order.
 */
void pd_counter_totals_take(struct pd_counter_totals *totals, const struct pd_meta *meta,
			    const struct pd_event *event, const struct pd_sample *sample);

void pd_counter_totals_free(struct pd_counter_totals *totals);
