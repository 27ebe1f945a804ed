/*
 * Persistent sets of numbered address ranges that do not overlap.  A set never changes: putting a
 * range in it makes another set, which shares most of its nodes.  Both calls take logarithmic time.
 */
#pragma once

#include "common/base/memory.h"

enum { RANGE_SET_EMPTY }; /* the set that has none */

struct range {
	uint64_t start, end;
	uint32_t item; /* 0 for the room between the ranges */
};

struct range_node {
	uint64_t start; /* it ends where the next begins */
	uint32_t item, priority, sides[2];
};

/*
 * Zero it to begin, and free(nodes.items) to end.  Lowering nodes.count to an earlier value drops
 * the sets that were made since.
 */
struct range_sets {
	PD_ARRAY(struct range_node) nodes;
	size_t shared; /* the nodes that belong to finished sets */
};

uint32_t range_set_put(struct range_sets *sets, uint32_t set,
		       struct range range); /* over what was there */
struct range range_set_find(const struct range_sets *sets, uint32_t set, uint64_t address);
