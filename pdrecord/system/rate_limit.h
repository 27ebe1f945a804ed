/*
 * A limit on how fast something is spent.  Each use is paid for with time, and the debt runs down
 * as the clock goes on.  Zero it to begin.
 */
#pragma once

#include <stdint.h>

struct rate_limit {
	uint64_t paid_until;
};

static inline uint64_t rate_limit_debt(const struct rate_limit *limit, uint64_t now)
{
	return limit->paid_until > now ? limit->paid_until - now : 0;
}

static inline void rate_limit_spend(struct rate_limit *limit, uint64_t now, uint64_t nanoseconds)
{
	limit->paid_until = now + rate_limit_debt(limit, now) + nanoseconds;
}
