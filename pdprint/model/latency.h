/* The mean and percentiles of a distribution of durations, and its power-of-two histogram. */
#pragma once

#include "common/hist/distribution.h"

enum latency { LATENCY_MEAN, LATENCY_P50, LATENCY_P90, LATENCY_P99, LATENCY_MAX, LATENCIES };

extern const struct latency_info {
	const char *name, *heading;
	const char *sides[2]; /* its names under --diff */
	unsigned percent;     /* 0 for the mean */
} latencies[LATENCIES];

/* In nanoseconds.  d must have a count. */
uint64_t latency_of(const struct pd_distribution *d, enum latency which);

/* Octave n has the lengths from octave_start(n) up to that of the next. */
enum { OCTAVES = 65 };

struct log2_histogram {
	uint64_t counts[OCTAVES], most;
	unsigned first, last; /* the first and last octaves that are not empty */
};

struct log2_histogram latency_octaves(const struct pd_distribution *d);

static inline uint64_t octave_start(unsigned n)
{
	return !n ? 0 : n < OCTAVES ? UINT64_C(1) << (n - 1) : UINT64_MAX;
}
