/* The time slices of --detail.  There are never more than SLICES_MAX: they widen instead. */
#pragma once

#include "common/hist/hist.h"

enum { SLICES_MAX = 256 };

struct time_slices {	      /* zero it to begin */
	uint64_t first, last; /* the times of the rows so far */
	bool any;
};

/*
 * Add a row that lasted from begin to its own time, with a part in each slice that it spans.
 * Returns the number of the last part, which has the samples.
 */
uint32_t time_slices_add(struct time_slices *s, struct pd_hist *h, struct pd_row row,
			 uint64_t begin);

/* Move a row that spans no time to the start of its slice, and rows_queue() it. */
void time_slices_queue(struct time_slices *s, struct pd_hist *h, struct pd_row *row);

/* Make the slices at least that wide. */
void time_slices_widen(struct pd_hist *h, uint64_t least);

/* Add shift to all of h's times, without changing their dates. */
void time_slices_shift(struct time_slices *s, struct pd_hist *h, uint64_t shift);
