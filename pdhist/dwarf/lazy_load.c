#include "pdhist/dwarf/sections.h"

#include <dwarf.h>
#include <sys/param.h>

/*
 * The first HEAD_SIZE bytes of every unit are kept: libdw finds a unit through the headers of all
 * those before it, and the first DIE has the unit's address ranges.
 */
enum { HEAD_SIZE = 512, LENGTH_SIZE_MAX = 12, TEXT_STEP = 256 };

/* The size of the unit or line table at offset, from its length field.  It is at least 1. */
static size_t size_at(const struct dwarf_sections *sections, enum dwarf_section which,
		      size_t offset)
{
	const struct section *s = &sections->of[which];
	size_t left = s->size - offset;
	struct pd_cursor c = pd_cursor_of(s->data + offset, left);
	uint64_t length = dwarf_sections_number(sections, &c, 4);

	if (length == DWARF3_LENGTH_64_BIT)
		length = dwarf_sections_number(sections, &c, 8);
	pd_take(&c, length, 1);
	return c.overrun ? left : left - pd_left(&c);
}

static bool scan_units(const struct dwarf_sections *sections, const struct dwarf_hits *hits)
{
	struct lazy_section *s = sections->lazy[SECTION_INFO];

	for (size_t at = 0, size, hit = 0; at < sections->of[SECTION_INFO].size; at += size) {
		if (!lazy_section_scan_keep(s, at, HEAD_SIZE))
			return false;
		size = size_at(sections, SECTION_INFO, at);
		for (; hit < hits->units.count && hits->units.items[hit] <= at; hit++)
			if (hits->units.items[hit] == at && !lazy_section_scan_keep(s, at, size))
				return false;
	}
	return true;
}

bool dwarf_lazy_scan(struct dwarf_sections *sections, enum dwarf_section which,
		     const struct dwarf_hits *hits)
{
	return (which != SECTION_INFO || scan_units(sections, hits)) &&
	       lazy_section_scan_end(sections->lazy[which]);
}

/*
 * The offset of bytes in a lazy section.  It is past the end if the section is not lazy, or does
 * not hold them.
 */
static size_t offset_in(const struct dwarf_sections *sections, enum dwarf_section which,
			const void *bytes)
{
	return sections->lazy[which] ? (uintptr_t)bytes - (uintptr_t)sections->of[which].data
				     : SIZE_MAX;
}

bool dwarf_load_unit(const struct dwarf_sections *sections, Dwarf_Die *die)
{
	if (offset_in(sections, SECTION_INFO, die->addr) >= sections->of[SECTION_INFO].size)
		return true;

	size_t start = (size_t)(dwarf_dieoffset(die) - dwarf_cuoffset(die));

	return lazy_section_load(sections->lazy[SECTION_INFO], start,
				 size_at(sections, SECTION_INFO, start));
}

void dwarf_load_root(const struct dwarf_sections *sections, Dwarf_Die *root)
{
	Dwarf_Die child;

	if (dwarf_child(root, &child) != 0 || dwarf_cuoffset(&child) >= HEAD_SIZE)
		dwarf_load_unit(sections, root);
}

const char *dwarf_load_text(const struct dwarf_sections *sections, Dwarf_Attribute *attribute)
{
	const char *text = dwarf_formstring(attribute);
	const struct section *s = &sections->of[SECTION_STR];

	for (size_t at = offset_in(sections, SECTION_STR, text); at < s->size; at += TEXT_STEP) {
		if (!lazy_section_load(sections->lazy[SECTION_STR], at, TEXT_STEP))
			return NULL;
		if (memchr(s->data + at, 0, MIN(s->size - at, TEXT_STEP)))
			break;
	}
	return text;
}

bool dwarf_load_lines(const struct dwarf_sections *sections, Dwarf_Die *root)
{
	struct lazy_section *lines = sections->lazy[SECTION_LINE],
			    *strings = sections->lazy[SECTION_STR];
	Dwarf_Attribute attribute;
	Dwarf_Half version = 0;
	Dwarf_Word at;

	dwarf_load_text(sections, dwarf_attr(root, DW_AT_comp_dir, &attribute));
	dwarf_cu_info(root->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	/* DWARF 5 may have the files' names in .debug_str, rather than in .debug_line_str. */
	if (strings && version >= 5 && !sections->of[SECTION_LINE_STR].size &&
	    !lazy_section_load(strings, 0, SIZE_MAX))
		return false;
	if (!lines || dwarf_formudata(dwarf_attr(root, DW_AT_stmt_list, &attribute), &at) != 0 ||
	    at >= sections->of[SECTION_LINE].size)
		return true;
	return lazy_section_load(lines, (size_t)at, LENGTH_SIZE_MAX) &&
	       lazy_section_load(lines, (size_t)at, size_at(sections, SECTION_LINE, (size_t)at));
}
