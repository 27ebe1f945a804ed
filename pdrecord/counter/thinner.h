/*
 * Even thinning by period.  The samples of a ring are taken in runs, and the last of each run is
 * kept, with the sum of their periods.  So a sample's chance goes by its period, which in a counted
 * event varies widely.  A clock's samples are all alike, and exactly one in `factor` is kept.
 */
#pragma once

#include <stdint.h>

struct thinner { /* zero it to begin */
	uint64_t sum, largest;
};

/* The period that the sample stands for, or 0 if it is left out. */
static inline uint64_t thinner_take(struct thinner *t, uint64_t factor, uint64_t period)
{
	uint64_t sum = t->sum += period;

	t->largest = period > t->largest ? period : t->largest;
	if (sum / factor < t->largest)
		return 0;
	*t = (struct thinner){ 0 };
	return sum;
}
