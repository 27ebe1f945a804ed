#include "pdhist/dwarf/sections.h"

#include <dwarf.h>
#include <stdlib.h>

static int compare_words(const void *a, const void *b)
{
	return PD_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/*
 * Mark the hits in a range; true if any is new.  Many units may claim one copy of an inline
 * function, and only the first needs to be read.
 */
static bool take_hits(const struct dwarf_hits *hits, bool *taken, uint64_t start, uint64_t size)
{
	size_t low = 0;
	bool any = false;

	for (size_t high = hits->addresses.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (hits->addresses.items[middle] < start)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < hits->addresses.count && hits->addresses.items[low] - start < size; low++) {
		any |= !taken[low];
		taken[low] = true;
	}
	return any;
}

/* After its length, a set has a version, its unit's offset, two sizes, and aligned pairs. */
static void match_set(const struct dwarf_sections *sections, struct pd_cursor c, size_t offset_size,
		      struct dwarf_hits *hits, bool *taken)
{
	size_t header = offset_size == 8 ? 24 : 12;

	pd_take(&c, 1, 2);

	uint64_t unit = dwarf_sections_number(sections, &c, offset_size);
	size_t word = pd_u8(&c);

	if (pd_u8(&c) || (word != 4 && word != 8))
		return;
	pd_take(&c, -header % (2 * word), 1);
	while (!c.overrun) {
		uint64_t start = dwarf_sections_number(sections, &c, word);
		uint64_t size = dwarf_sections_number(sections, &c, word);

		if (start > 1 && take_hits(hits, taken, start, size))
			*PD_PUSH(hits->units) = unit;
	}
}

void dwarf_aranges_match(const struct dwarf_sections *sections, struct section aranges,
			 struct dwarf_hits *hits)
{
	if (!hits->addresses.count || !aranges.size)
		return;

	bool *taken = pd_alloc(hits->addresses.count, sizeof(*taken));

	qsort(hits->addresses.items, hits->addresses.count, sizeof(uint64_t), compare_words);
	for (struct pd_cursor c = pd_cursor_of(aranges.data, aranges.size); !c.overrun;) {
		uint64_t length = dwarf_sections_number(sections, &c, 4);
		bool wide = length == DWARF3_LENGTH_64_BIT;

		length = wide ? dwarf_sections_number(sections, &c, 8) : length;

		const void *set = pd_take(&c, length, 1);

		if (!c.overrun)
			match_set(sections, pd_cursor_of(set, (size_t)length), wide ? 8 : 4, hits,
				  taken);
	}
	free(taken);
	if (hits->units.count)
		qsort(hits->units.items, hits->units.count, sizeof(uint64_t), compare_words);
}
