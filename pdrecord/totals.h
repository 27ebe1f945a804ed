/*
 * -s.  The kernel writes a READ record when a thread that inherited an event ends, but none for
 * the thread that it was opened on.  That one's total is what the others leave.  Zero to begin.
 */
#ifndef PDRECORD_TOTALS_H
#define PDRECORD_TOTALS_H

#include "common/meta.h"
#include "pdrecord/counters.h"

struct told_total {
	uint64_t id, value;
};

struct totals {
	PD_ARRAY(struct told_total) told;
	struct pd_index index;
};

void totals_note(struct totals *totals, const struct pd_event *event, const struct pd_record *read);

/* Append a READ record for each counter that has something left. */
void totals_put(struct totals *totals, const struct counters *set, const struct pd_meta *meta,
		struct pd_buffer *b);

void totals_free(struct totals *totals);

#endif
