/* The system's clocks, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define PD_NEVER UINT64_MAX

enum { PD_MICROSECOND = 1000, PD_MILLISECOND = 1000000, PD_SECOND = 1000000000 };

static inline uint64_t pd_nanoseconds_of(struct timespec time)
{
	return (uint64_t)time.tv_sec * PD_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t pd_clock_read(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return pd_nanoseconds_of(time);
}

/* The clock of every deadline. */
static inline uint64_t pd_clock_now(void)
{
	return pd_clock_read(CLOCK_MONOTONIC);
}
