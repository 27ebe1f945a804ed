/* The histogram's events, which are numbered as the recording's are. */
#pragma once

#include "common/hist/hist.h"
#include "common/record/meta.h"

/* The event of a switch record's row, until events_describe() adds the event "switch". */
#define EVENT_SWITCH UINT32_MAX

static inline void events_declare(struct pd_hist *hist, const struct pd_meta *meta)
{
	while (hist->events.count < meta->events.count)
		*PD_PUSH(hist->events) = (struct pd_hist_event){ 0 };
}

/*
 * Give the events their names, groups and units.  Call it last, since a stream may rename an event
 * at any time.
 */
void events_describe(struct pd_hist *hist, const struct pd_meta *meta,
		     const char *weight /* or NULL */);
