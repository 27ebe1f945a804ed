/*
 * The DWARF sections of a file, and libdw handles on them.  pdhist reads the sections itself.
 * libdw never sees a file, so it does not decompress or map anything or look for companion files,
 * and its version does not limit which layouts work.  This header is private to dwarf/.
 */
#pragma once

#include <elfutils/libdw.h>

#include "common/base/memory.h"
#include "common/record/cursor.h"
#include "pdhist/elf/lazy_section.h"

enum dwarf_section {
	SECTION_INFO,
	SECTION_ABBREV,
	SECTION_STR,
	SECTION_STR_OFFSETS,
	SECTION_LINE,
	SECTION_LINE_STR,
	SECTION_ADDR,
	SECTION_RANGES,
	SECTION_RNGLISTS,
	SECTION_FRAME, /* never read, but see dwarf_handle_open() */
	SECTION_CU_INDEX,
	NR_SECTIONS,
};

/* Sets of sections, by what they are read for. */
enum {
	SECTIONS_SOURCE = (1 << SECTION_FRAME) - 1,
	SECTIONS_NAMES = 1 << SECTION_INFO | 1 << SECTION_ABBREV | 1 << SECTION_STR,
	SECTIONS_SPLIT = SECTIONS_NAMES | 1 << SECTION_STR_OFFSETS | 1 << SECTION_RNGLISTS |
			 1 << SECTION_CU_INDEX,
};

struct dwarf_sections {
	GElf_Ehdr header; /* of their file */
	struct section of[NR_SECTIONS];
	struct lazy_section *lazy[NR_SECTIONS]; /* of those that are read on demand */
};

/*
 * Read the wanted sections that the file has, under their .dwo names if split is set.  Warns if one
 * is damaged.  The file must not be suspended, and is suspended afterwards.
 */
struct dwarf_sections dwarf_sections_read(struct elf_file *file, unsigned wanted, bool split);

/* The addresses that will be looked up, and the units that cover them. */
struct dwarf_hits {
	PD_ARRAY(uint64_t) addresses;
	PD_ARRAY(uint64_t) units; /* their offsets, rising */
};

/*
 * As dwarf_sections_read(), but the units, lines and strings are loaded lazily if their section has
 * at least `least` bytes.  The units in hits are loaded at once.  Borrows the file.
 */
struct dwarf_sections dwarf_sections_scan(struct elf_file *file, unsigned wanted, size_t least,
					  const struct dwarf_hits *hits);

void dwarf_sections_free(struct dwarf_sections *sections);

/* Read a number of size bytes in the sections' byte order; 0 after an overrun. */
uint64_t dwarf_sections_number(const struct dwarf_sections *sections, struct pd_cursor *c,
			       size_t size);

struct dwarf_handle { /* all zero if there is none */
	Dwarf *dwarf;
	Elf *elf;
	void *headers;
};

/* Borrows the sections' bytes. */
struct dwarf_handle dwarf_handle_open(const struct dwarf_sections *sections);
void dwarf_handle_close(struct dwarf_handle *handle);

/*
 * The units, line tables and strings of a large file are loaded as they are hit.  libdw knows
 * nothing of that and would see zeros, so each must be loaded here before libdw reads it.  These
 * functions do nothing for a section that was read whole.
 */

/* Scan a lazy section, keeping the units in hits and the heads of the others.  False on damage. */
bool dwarf_lazy_scan(struct dwarf_sections *sections, enum dwarf_section which,
		     const struct dwarf_hits *hits);

/* Load the root DIE of a unit that dwarf_get_units() has just given. */
void dwarf_load_root(const struct dwarf_sections *sections, Dwarf_Die *root);

/* Load the unit that has die, or a unit's line table.  False if the file can no longer be read. */
bool dwarf_load_unit(const struct dwarf_sections *sections, Dwarf_Die *die);
bool dwarf_load_lines(const struct dwarf_sections *sections, Dwarf_Die *root);

/* As dwarf_formstring(), and loads the string. */
const char *dwarf_load_text(const struct dwarf_sections *sections, Dwarf_Attribute *attribute);

/*
 * Find the units for the addresses in hits, by .debug_aranges, which is only a hint.  Sorts both
 * lists.
 */
void dwarf_aranges_match(const struct dwarf_sections *sections, struct section aranges,
			 struct dwarf_hits *hits);

/*
 * Narrow a borrowed copy of a .dwp file's sections to one unit.  False if that unit is absent or
 * damaged.
 */
bool dwp_select_unit(struct dwarf_sections *sections, uint64_t id);
