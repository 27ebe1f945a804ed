/* The numbers or times that one filter asks for. */
#pragma once

#include "common/record/meta.h"

struct number_range {
	uint64_t first, last;
	bool relative; /* in millionths of the time from the first sample to the last */
};

struct range_filter { /* zero it to begin; it then lets everything pass */
	const char *flag, *text;
	PD_ARRAY(struct number_range) ranges;
	bool relative; /* some range is, so the caller sets the next two */
	uint64_t origin, span;
	bool matched, tried;
	uint64_t least, greatest; /* of the numbers tried */
};

/* These exit 2 on a malformed list. */
void range_filter_add(struct range_filter *f, const char *flag, const char *list); /* "0,2-5" */
void range_filter_add_times(struct range_filter *f, const char *list); /* "1.5,2.5" or "10%/2" */

bool range_filter_passes(struct range_filter *f, uint64_t number);
void range_filter_report(const struct range_filter *f); /* warns if it matched nothing */
