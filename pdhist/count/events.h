/* The histogram's events, which are numbered as the recording's are. */
#ifndef PDHIST_EVENTS_H
#define PDHIST_EVENTS_H

#include "common/hist.h"
#include "common/meta.h"

struct reading {
	uint64_t id, value;
};

/* The last value of each counter, for samples that carry running totals.  Zero it to begin. */
struct readings {
	PD_ARRAY(struct reading) all;
	struct pd_index index;
};

uint64_t readings_rise(struct readings *readings, uint64_t id, uint64_t value);
void readings_free(struct readings *readings);

static inline void events_declare(struct pd_hist *hist, const struct pd_meta *meta)
{
	while (hist->events.count < meta->events.count)
		*PD_PUSH(hist->events) = (struct pd_hist_event){ 0 };
}

/* Give them their names, groups and units: last, since a stream may rename an event at any time. */
void events_describe(struct pd_hist *hist, const struct pd_meta *meta);

#endif
