/*
 * A stable radix sort by a 64-bit key.  With mergesort(3) in its place, printing a large histogram
 * takes about half as long again.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct sortable {
	uint64_t key;
	uint32_t item;
};

/* Sort by rising key.  scratch must have room for count items. */
void radix_sort(struct sortable *items, struct sortable *scratch, size_t count);
