/*
 * The index of a .dwp file, which packs a binary's split units (DWARF 5, section 7.3.5).  After its
 * header, it has a hash table of ids, a row number for each slot, a row that names each column's
 * section, the rows of offsets, and the rows of sizes.  GNU's version 2, for DWARF 4, differs only
 * in the width of its version and in some sections' numbers.
 */
#include "pdhist/dwarf/sections.h"

enum { SECT_INFO = 1, SECT_ABBREV = 3, SECT_STR_OFFSETS = 6, SECT_RNGLISTS = 8 };
enum { COLUMNS_MAX = 16, PROBES_MAX = 1024 };

struct index {
	const struct dwarf_sections *sections;
	bool standard;
	uint64_t columns, units, slots;
	const unsigned char *ids, *rows, *column_ids, *offsets, *sizes;
};

static uint64_t item(const struct index *x, const unsigned char *table, uint64_t n, size_t size)
{
	struct pd_cursor c = pd_cursor_of(table + n * size, size);

	return dwarf_sections_number(x->sections, &c, size);
}

static bool parse_index(struct index *x)
{
	const struct section *s = &x->sections->of[SECTION_CU_INDEX];
	struct pd_cursor c = pd_cursor_of(s->data, s->size), start = c;
	bool gnu = dwarf_sections_number(x->sections, &c, 4) == 2;

	x->standard = dwarf_sections_number(x->sections, &start, 2) == 5;
	x->columns = dwarf_sections_number(x->sections, &c, 4);
	x->units = dwarf_sections_number(x->sections, &c, 4);
	x->slots = dwarf_sections_number(x->sections, &c, 4);
	x->ids = pd_take(&c, x->slots, 8);
	x->rows = pd_take(&c, x->slots, 4);
	x->column_ids = pd_take(&c, x->columns, 4);
	x->offsets = pd_take(&c, x->units * x->columns, 4);
	x->sizes = pd_take(&c, x->units * x->columns, 4);
	return !c.overrun && (gnu || x->standard) && x->slots && x->columns <= COLUMNS_MAX;
}

/* The unit's row, counted from 1; 0 if there is none. */
static uint64_t find_row(const struct index *x, uint64_t id)
{
	for (uint64_t n = 0; n < PROBES_MAX; n++) {
		uint64_t slot = (id + n * (id >> 32 | 1)) & (x->slots - 1);
		uint64_t row = item(x, x->rows, slot, 4);

		if (!row || item(x, x->ids, slot, 8) == id)
			return row <= x->units ? row : 0;
	}
	return 0;
}

static unsigned part_of(const struct index *x, uint64_t section)
{
	switch (section) {
	case SECT_INFO:
		return SECTION_INFO;
	case SECT_ABBREV:
		return SECTION_ABBREV;
	case SECT_STR_OFFSETS:
		return SECTION_STR_OFFSETS;
	default:
		return section == SECT_RNGLISTS && x->standard ? SECTION_RNGLISTS : NR_SECTIONS;
	}
}

bool dwp_select_unit(struct dwarf_sections *sections, uint64_t id)
{
	struct index x = { .sections = sections };
	uint64_t row = parse_index(&x) ? find_row(&x, id) : 0;
	struct dwarf_sections unit = { .header = sections->header,
				       .of[SECTION_STR] = sections->of[SECTION_STR] };

	for (uint64_t column = 0; row && column < x.columns; column++) {
		unsigned which = part_of(&x, item(&x, x.column_ids, column, 4));
		uint64_t offset = item(&x, x.offsets, (row - 1) * x.columns + column, 4);
		uint64_t size = item(&x, x.sizes, (row - 1) * x.columns + column, 4);

		if (which == NR_SECTIONS || !size)
			continue;
		if (offset + size > sections->of[which].size)
			return false;
		unit.of[which] =
		    (struct section){ sections->of[which].data + offset, (size_t)size };
	}
	*sections = unit;
	return unit.of[SECTION_INFO].size;
}
