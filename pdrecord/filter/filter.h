/* --filter's expressions on the fields of a sample, such as "period > 1000 && cpu == 1". */
#pragma once

#include "common/record/sample.h"
#include "pdrecord/event/scan.h"

struct filter_step {
	uint8_t operation, field;
	uint64_t value;
};

/* Zero it for one that keeps everything, and free(steps.items) to end. */
struct filter {
	PD_ARRAY(struct filter_step) steps; /* in postfix order */
	uint64_t needs;			    /* PERF_SAMPLE_* */
};

/* Narrow the filter by the scanner's text.  After a failure it can only be freed. */
bool filter_parse(struct scanner *s, struct filter *filter);

bool filter_keeps(const struct filter *filter, const struct pd_sample *sample);
