/*
 * How long each of some calls or waits took.  The count, sum and extremes are exact.  The rest is
 * counts in fixed buckets, 32 to a doubling, so adding two up loses nothing.
 */
#pragma once

#include "common/base/memory.h"

enum { PD_BUCKET_BITS = 5, PD_BUCKETS = (65 - PD_BUCKET_BITS) << PD_BUCKET_BITS };

struct pd_bucket {
	uint64_t count;
	uint32_t number;
};

struct pd_distribution { /* zero it to begin, and free(buckets.items) to end */
	uint64_t count, sum, min, max;
	PD_ARRAY(struct pd_bucket) buckets; /* those that are not empty, by rising number */
};

static inline uint32_t pd_bucket_of(uint64_t length)
{
	unsigned shift = 63 - (unsigned)__builtin_clzll(length >> PD_BUCKET_BITS | 1);

	return (shift << PD_BUCKET_BITS) + (uint32_t)(length >> shift);
}

/*
 * The place of that bucket, which is at `low` or later.  A new one is empty: the caller fills it.
 */
size_t pd_distribution_place(struct pd_distribution *d, uint32_t number, size_t low);

void pd_distribution_add(struct pd_distribution *to, const struct pd_distribution *from);
