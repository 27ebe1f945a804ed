/*
 * The losses that have been read, and that time order has not reached yet.  The kernel reports a
 * loss only after it, so a wait or a call that ends on another CPU meanwhile would pass for whole.
 */
#pragma once

#include "common/base/map.h"
#include "common/record/meta.h"

enum { HIDDEN_RUN = 2 }; /* the records that it takes to hide a turn on the CPU, or a call */

/* The time of each of the recorder's buffers' last record.  Zero it to begin. */
struct last_times {
	struct pd_map by_buffer; /* it owns each uint64_t */
	uint64_t buffer, *time;	 /* the one that was asked for last */
};

/* That of the buffer of a kernel record; NULL if it was in none.  event is a sample's, or NULL. */
uint64_t *last_time_of(struct last_times *all, const struct pd_meta *meta,
		       const struct pd_record *rec, const struct pd_event *event);

struct loss_lookahead { /* set the first, and zero the rest */
	const struct pd_meta *meta;
	PD_ARRAY(struct loss) coming; /* the latest to begin first, unless `unsorted` */
	bool unsorted;
	struct last_times last_times;
	uint64_t now; /* the latest time that has been reached */
	/* The end of the losses that have begun: of any records, and of samples only. */
	uint64_t until[2];
	uint64_t late; /* the most nanoseconds by which one came after it had been reached */
};

/* For a pd_order_watcher. */
void lookahead_read(void *losses, const struct pd_record *rec, const struct pd_event *event,
		    uint64_t time);

void lookahead_reach(struct loss_lookahead *l,
		     uint64_t time); /* before each record is taken, in time order */

/* Whether records were being lost between that time and the record at hand. */
static inline bool lookahead_follow(const struct loss_lookahead *l, uint64_t time,
				    bool minds_samples)
{
	return time < l->until[0] || (minds_samples && time < l->until[1]);
}

void lookahead_finish(struct loss_lookahead *l,
		      const char *name); /* warn of late ones, and free the parts */
