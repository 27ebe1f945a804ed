/*
 * The private record PD_PRIVATE_WAITING.  A wait's sample comes at its end, which is too late for
 * a reader that reports on each interval as it passes.  So a long wait is also announced earlier.
 */
#pragma once

#include "common/record/private.h"
#include "common/record/sample.h"

/* No record is more than these nanoseconds later than the start of an unannounced wait. */
enum { PD_UNANNOUNCED_MAX = 500000000 };

struct pd_open_wait {
	/* As if it ended now; of offcpu-time.  A period of 0 says that it has, and nothing else. */
	struct pd_sample sample;
	uint16_t misc;
	/* After lost records: the nanoseconds that the stack is for, and those left out; else 0. */
	uint64_t certain, lost;
};

/* Append the private record.  A dump that would make it too large loses its end. */
struct pd_record pd_put_open_wait(struct pd_buffer *b, const struct pd_open_wait *wait);

/* attr is that of offcpu-time.  The wait borrows from priv and words.  False if it is malformed. */
bool pd_parse_open_wait(struct pd_private priv, const struct perf_event_attr *attr,
			struct pd_open_wait *wait, struct pd_buffer *words);
