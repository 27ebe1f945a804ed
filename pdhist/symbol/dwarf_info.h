/* libdw's handles for one binary, shared by dwarf_lines.c and dwarf_cfi.c. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "pdhist/symbol/dwarf.h"

struct unit {
	Dwarf_Die die;	     /* has the lines */
	Dwarf_Die functions; /* the same, unless they are split off into a .dwo file */
	bool indexed;
	size_t first, count; /* its stretch of function_ranges */
};

struct range {
	uint64_t start, end;
	size_t item;
};

struct dwarf_info {
	Elf *eh_frame_copy, *dwarf_copy; /* the sections that the next two have read */
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf;
	bool dwarf_sought, units_listed;
	PD_ARRAY(struct unit) units;
	PD_ARRAY(Dwarf_Die) functions;
	PD_ARRAY(struct range) unit_ranges, function_ranges;
};

struct dwarf_info *dwarf_info_of(struct resolver *r, struct dso *dso);

/* Opening it may expand large sections, so that waits until .eh_frame will not do. */
Dwarf *dwarf_info_sections(struct resolver *r, struct dso *dso);
