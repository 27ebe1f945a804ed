/*
 * The intervals in which records were lost.  Outside them, a wait or a call that was seen
 * to begin, and not to end, is known to go on.
 */
#pragma once

#include "pdinject/duration/ordered.h"

/* How things stood when a wait began. */
struct lost_time_mark {
	uint64_t records, lost; /* the totals by then */
	size_t next;		/* the index of the first interval after it */
	uint64_t certain_until; /* when that one began, once it has been looked up; or 0 */
};

struct lost_time { /* set the first two, and zero the rest */
	const struct loss_lookahead *ahead;
	bool minds_samples; /* a loss of nothing but samples counts too */

	PD_ARRAY(uint64_t) starts; /* since lost_time_forget() */
	uint64_t records;	   /* that were lost, in all */
	uint64_t lost;		   /* nanoseconds, in all */
	uint64_t end;		   /* of the last */
	uint64_t now;		   /* the latest time seen */
	unsigned untimed_rounds;   /* a loss with no time lies somewhere in these */
	struct last_times last_times;
};

/* Show it each record, in time order. */
void lost_time_note(struct lost_time *b, const struct pd_meta *meta, const struct ordered *next);

void lost_time_note_damage(struct lost_time *b); /* the last record could not be read */

struct lost_time_mark lost_time_mark(const struct lost_time *b);

/* How a wait divides.  Only the first part is known to be the wait that was seen to begin. */
struct wait_parts {
	uint64_t certain, lost, rest; /* nanoseconds */
};

/* `end_seen` is false if the thread has turned up running, with no record of its return. */
struct wait_parts lost_time_divide(const struct lost_time *b, struct lost_time_mark *mark,
				   uint64_t start, uint64_t end, bool end_seen);

/* To bound memory: settle every mark that is still of use, then forget the starts. */
void lost_time_settle(const struct lost_time *b, struct lost_time_mark *mark);
void lost_time_forget(struct lost_time *b);

void lost_time_free(struct lost_time *b);
