/*
 * Rows that are not yet in the histogram refer to its strings, frames and nodes by number.  Pinning
 * such a number keeps it valid when the histogram's tables are rebuilt.
 */
#pragma once

#include "common/hist/hist.h"

struct pinned_numbers {
	uint32_t **items;
	size_t count, capacity;
};

/* Pointers to the pinned numbers.  Zero it to begin. */
struct pinned_names {
	struct pinned_numbers strings, frames, nodes;
};

void pinned_add_row(struct pinned_names *pinned, struct pd_row *row);
void pinned_renumber(struct pinned_numbers *numbers, const uint32_t *new_numbers);

/* Copy the pinned items into another histogram, and change the numbers to that one's. */
void pinned_copy(struct pinned_names *pinned, struct pd_hist *to, const struct pd_hist *from);

void pinned_clear(struct pinned_names *pinned); /* unpin all, and free the memory */
