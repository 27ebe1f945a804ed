/*
 * A counting sort on each byte of the key, from the lowest up, back and forth between items and
 * scratch.  Bytes in which all keys agree are skipped, and short arrays are sorted by insertion.
 */
#include "pdprint/base/radix.h"

#include <string.h>

enum { FEW = 48 };

static void insertion_sort(struct sortable *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct sortable moved = items[i];
		size_t at = i;

		for (; at && items[at - 1].key > moved.key; at--)
			items[at] = items[at - 1];
		items[at] = moved;
	}
}

static void sort_by_byte(const struct sortable *from, struct sortable *to, size_t count,
			 unsigned shift)
{
	size_t starts[256] = { 0 }, sum = 0;

	for (size_t i = 0; i < count; i++)
		starts[from[i].key >> shift & 0xff]++;
	for (size_t byte = 0; byte < 256; byte++) {
		sum += starts[byte];
		starts[byte] = sum - starts[byte];
	}
	for (size_t i = 0; i < count; i++)
		to[starts[from[i].key >> shift & 0xff]++] = from[i];
}

void radix_sort(struct sortable *items, struct sortable *scratch, size_t count)
{
	struct sortable *from = items, *to = scratch;
	uint64_t varying = 0;

	if (count < FEW) {
		insertion_sort(items, count);
		return;
	}
	for (size_t i = 1; i < count; i++)
		varying |= items[i].key ^ items[0].key;
	for (unsigned shift = 0; shift < 64; shift += 8) {
		if (!(varying >> shift & 0xff))
			continue;
		sort_by_byte(from, to, count, shift);

		struct sortable *sorted = to;
		to = from;
		from = sorted;
	}
	if (from != items)
		memcpy(items, from, count * sizeof(*items));
}
