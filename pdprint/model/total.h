/* Sums of samples and periods. */
#pragma once

#include "common/hist/hist.h"

static inline void total_add(struct pd_total *total, uint64_t samples, uint64_t period)
{
	total->samples += samples;
	total->period += period;
}

/* What an event's shares are shares of: all its samples, or those that passed the filters. */
static inline const struct pd_total *total_of(const struct pd_hist_event *event, bool absolute)
{
	return absolute ? &event->all : &event->kept;
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

static inline bool reaches_percent(uint64_t part, uint64_t whole, double percent)
{
	return 100 * (double)part >= percent * (double)whole;
}
