/* When each histogram of a series begins and ends, and what date it has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct intervals {	 /* set the first five, and zero the rest */
	uint64_t length; /* 0 without --interval */
	bool are_round;	 /* they begin at round times of the clock, not at the first sample */
	uint64_t epoch;	 /* the latest, or 0 */
	uint64_t origin; /* when the first wait began, if that is known; else 0 */
	uint64_t delay;	 /* how long each stays open after its end */

	uint64_t start, end; /* of the current interval; 0 until the first begins */
	uint64_t now;	     /* the latest time of the stream */
	uint64_t first_epoch, own_epoch;
};

/* Make the interval that contains time the current one. */
void intervals_begin(struct intervals *v, uint64_t time);

/* Whether a change to that epoch must end the current interval. */
bool intervals_end_early(const struct intervals *v, uint64_t epoch);
void intervals_set_epoch(struct intervals *v, uint64_t epoch);

uint64_t intervals_epoch(const struct intervals *v); /* for the current histogram */
