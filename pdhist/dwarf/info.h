/* One binary's DWARF, with its dwz and split companions.  This header is private to dwarf/. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "pdhist/dwarf/dwarf.h"
#include "pdhist/dwarf/sections.h"

struct unit {
	Dwarf_Die die;	     /* has the line table */
	Dwarf_Die functions; /* the same DIE, or that of the split unit */
	struct split *split; /* NULL unless the unit is split */
	enum index_depth { INDEXED_NONE, INDEXED_NAMESPACES, INDEXED_ALL } indexed;
	size_t first, count; /* its entries in function_ranges */
};

/* A function, or a block or inlined call in one. */
struct scope {
	Dwarf_Die die;
	bool indexed;
	size_t first, count; /* its children's entries in scope_ranges */
	const char *name;    /* of an inlined call that is indexed */
};

struct range {
	uint64_t start, end;
	size_t item;
};

struct dwarf_info {
	struct dwarf_sections sections, dwz_sections;
	struct dwarf_handle source, dwz; /* for those two sets of sections */
	struct dwarf_sections package;	 /* of the .dwp file */
	struct elf_file *unread;	 /* the file with the DWARF, until it has been read */
	bool slow; /* it is large and compressed, so hits are gathered first */
	struct dwarf_hits hits;
	bool source_sought, package_sought, has_package, warned_split, units_listed;
	PD_ARRAY(struct unit) units;
	PD_ARRAY(struct scope) scopes;
	PD_ARRAY(struct range) unit_ranges, function_ranges, scope_ranges;
};

struct dwarf_info *dwarf_info_of(struct dso *dso);

/* Read the binary's DWARF on the first call.  NULL if it has none. */
Dwarf *dwarf_info_source(struct locator *l, struct dso *dso);

struct dwz_link {
	char *path;	       /* for the caller to free; NULL if there is no link */
	struct pd_build_id id; /* or the start of a checksum, if the link is DWARF 5's .debug_sup */
	bool standard;
};

struct dwz_link dwz_read_link(const struct elf_file *file);

/* Find the dwz file that the file `from` links to, and open it for dso; or else warn. */
void dwz_open(struct locator *l, const struct dso *dso, const char *from,
	      const struct dwz_link *link);

/* As dwarf_formref_die(), which in libdw 0.188 looks for a DWARF 5 reference in the wrong file. */
bool dwz_follow(const struct dwarf_info *info, Dwarf_Attribute *reference, Dwarf_Die *die);

/*
 * If unit is a skeleton, point its functions at the split unit.  Warns once for each binary if such
 * a unit is not found.
 */
void dwo_attach(struct locator *l, const struct dso *dso, struct unit *unit);

/* dwarf_ranges() for a DIE among unit's functions. */
ptrdiff_t dwo_ranges(const struct unit *unit, Dwarf_Die *die, ptrdiff_t at, Dwarf_Addr *base,
		     struct range *range);

void dwo_free(struct split *split); /* NULL is allowed */
