/* Sums of samples and periods. */
#pragma once

#include "common/hist/hist.h"

static inline void total_add(struct pd_total *total, struct pd_total more)
{
	total->samples += more.samples;
	total->period += more.period;
}

/*
 * Both fields are tested, since a wait that goes on into a later interval has a period but no
 * sample.
 */
static inline bool total_is_empty(struct pd_total total)
{
	return !total.samples && !total.period;
}

static inline struct pd_total total_of_row(const struct pd_row *row)
{
	return (struct pd_total){ row->samples, row->period };
}

/* False if a filter excludes the frame.  A row with such a frame counts only for its callers. */
static inline bool frame_counts(const struct pd_hist *h, uint32_t frame)
{
	return !(h->frames.items[frame].flags & PD_FRAME_FILTERED);
}

/* Whether it is a picture's "[waiting]" or "[preempted]", which tops even a waker's frames. */
static inline bool frame_is_state(const struct pd_hist *h, uint32_t frame)
{
	return !h->frames.items[frame].object && h->frames.items[frame].flags & PD_FRAME_INLINED;
}

/* The total for an event's shares: all its samples, or those that passed the filters. */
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
