/* A filter by ranges of numbers or times, such as --cpu and --time. */
#pragma once

#include "common/record/meta.h"
#include "pdhist/query/date_range.h"

struct number_range {
	uint64_t first, last;
	bool relative; /* in millionths of the time from the first sample to the last */
	bool first_offset, last_offset; /* that bound counts from the first sample */
	bool is_dated;			/* the bounds are in `dates` instead */
	struct date_range dates;
};

struct range_filter { /* zero it to begin; it then lets everything pass */
	const char *flag, *text;
	PD_ARRAY(struct number_range) ranges;
	bool relative; /* a range is relative, so the caller sets origin and span */
	uint64_t origin, span;
	uint64_t start; /* the time of the first sample, which the caller sets too */
	bool has_dates; /* a range has dates, so the caller calls range_filter_date() */
	uint64_t epoch;
	uint64_t first_date, last_date; /* that the inputs cover, or 0 */
	bool matched, tried;
	uint64_t least, greatest; /* of the numbers tried */
};

/* These exit 2 on a malformed list. */
void range_filter_add(struct range_filter *f, const char *flag, const char *list); /* "0,2-5" */
/* Such as "1.5,2.5", "+0,+1.5", "10%/2" or "14:00,14:05". */
void range_filter_add_times(struct range_filter *f, const char *flag, const char *list);

/* Say that the input has that epoch (0 if it has no date), and covers these times. */
void range_filter_date(struct range_filter *f, uint64_t epoch, uint64_t begin, uint64_t end);

bool range_filter_overlaps(struct range_filter *f, uint64_t begin,
			   uint64_t end); /* end is excluded */
bool range_filter_passes(struct range_filter *f, uint64_t number);

/*
 * How much of the time from begin to *end is within the ranges.  If any is, *end becomes the end of
 * that part.
 */
uint64_t range_filter_clip(struct range_filter *f, uint64_t begin, uint64_t *end);

void range_filter_check(const struct range_filter *f);	/* exits 1 if the day is ambiguous */
void range_filter_report(const struct range_filter *f); /* warns if it matched nothing */
