/* A range of dates or times of day, as people type them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct date_spec {
	bool given, has_day, has_zone;
	struct tm parts; /* with tm_gmtoff, if it has a zone */
	uint32_t nanoseconds;
};

struct date_range {
	struct date_spec start, stop;
	bool is_resolved;
	uint64_t first, end; /* once resolved: nanoseconds since 1970; 0 and UINT64_MAX if open */
};

bool is_date_range(const char *text); /* and not seconds or percentages */
bool date_range_parse(const char *text, struct date_range *range); /* false if it is malformed */

/*
 * Give times of day the first date that fits an input which starts at begin.  Exits 2 if the range
 * is impossible.
 */
void date_range_resolve(struct date_range *range, uint64_t begin);

/* Whether another day would have suited an input that covers this time. */
bool date_range_is_ambiguous(const struct date_range *range, uint64_t begin, uint64_t end);
