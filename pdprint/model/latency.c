#include "pdprint/model/latency.h"

#include <sys/param.h>

/* clang-format off */
#define LATENCY(name, heading, percent) { name, heading, { name "_before", name "_after" }, percent }
const struct latency_info latencies[LATENCIES] = {
	LATENCY("mean", "Mean", 0),
	LATENCY("p50", "p50", 50),
	LATENCY("p90", "p90", 90),
	LATENCY("p99", "p99", 99),
	LATENCY("max", "Max", 100),
};
/* clang-format on */

/* A bucket holds 1 << this many lengths. */
static unsigned bucket_shift(uint32_t number)
{
	return number >> PD_BUCKET_BITS ? (number >> PD_BUCKET_BITS) - 1 : 0;
}

/* The least length for which pd_bucket_of() gives that number. */
static uint64_t bucket_start(uint32_t number)
{
	unsigned shift = bucket_shift(number);

	return (uint64_t)(number - (shift << PD_BUCKET_BITS)) << shift;
}

/* By nearest rank: the least length that so many percent do not exceed, to within 1/64. */
static uint64_t percentile(const struct pd_distribution *d, unsigned percent)
{
	uint64_t rank = d->count / 100 * percent + (d->count % 100 * percent + 99) / 100;
	const struct pd_bucket *b = d->buckets.items, *last = b + d->buckets.count - 1;

	if (rank == d->count)
		return d->max;
	if (rank == 1)
		return d->min;
	for (; b < last && rank > b->count; b++)
		rank -= b->count;

	uint64_t middle = bucket_start(b->number) + (UINT64_C(1) << bucket_shift(b->number)) / 2;

	return MIN(MAX(middle, d->min), d->max);
}

uint64_t latency_of(const struct pd_distribution *d, enum latency which)
{
	uint64_t rest = d->sum % d->count;

	return which == LATENCY_MEAN ? d->sum / d->count + (rest >= d->count - rest)
				     : percentile(d, latencies[which].percent);
}

struct log2_histogram latency_octaves(const struct pd_distribution *d)
{
	struct log2_histogram o = { 0 };

	for (size_t n = 0; n < d->buckets.count; n++) {
		uint64_t start = bucket_start(d->buckets.items[n].number);

		o.last = start ? 64 - (unsigned)__builtin_clzll(start) : 0;
		o.first = n ? o.first : o.last;
		o.counts[o.last] += d->buckets.items[n].count;
		o.most = MAX(o.most, o.counts[o.last]);
	}
	return o;
}
