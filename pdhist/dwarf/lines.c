/*
 * libdw's own lookups need .debug_aranges, which clang and rustc leave out, and walk a whole unit
 * for each address.  So units, then each unit's functions, and then what is inlined in each of
 * those, are indexed when first hit.
 */
#include <stdlib.h>

#include "pdhist/dwarf/info.h"
#include "pdhist/dwarf/sections.h"

enum { NESTING_MAX = 256, ORIGINS_MAX = 16 };

/* The next of die's address ranges, skipping those of discarded code, which start at 0 or 1. */
static bool next_range(const struct unit *unit, Dwarf_Die *die, ptrdiff_t *at, Dwarf_Addr *base,
		       struct range *range)
{
	while ((*at = dwo_ranges(unit, die, *at, base, range)) > 0)
		if (range->start > 1 && range->start < range->end)
			return true;
	return false;
}

static int compare_ranges(const void *a, const void *b)
{
	const struct range *x = a, *y = b;

	return x->start != y->start ? PD_COMPARE(x->start, y->start) : PD_COMPARE(y->item, x->item);
}

static const struct range *find_range(const struct range *ranges, size_t count, uint64_t address)
{
	size_t low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < ranges[low - 1].end ? &ranges[low - 1] : NULL;
}

static void list_units(struct dwarf_info *info)
{
	struct unit unit = { 0 };
	Dwarf_Addr base;

	info->units_listed = true;
	for (Dwarf_CU *cu = NULL;
	     dwarf_get_units(info->source.dwarf, cu, &cu, NULL, NULL, &unit.die, NULL) == 0;) {
		struct range range = { .item = info->units.count };

		dwarf_load_root(&info->sections, &unit.die);
		unit.functions = unit.die;
		for (ptrdiff_t at = 0; next_range(&unit, &unit.die, &at, &base, &range);)
			*PD_PUSH(info->unit_ranges) = range;
		*PD_PUSH(info->units) = unit;
	}
	if (info->unit_ranges.count)
		qsort(info->unit_ranges.items, info->unit_ranges.count, sizeof(struct range),
		      compare_ranges);
}

/* A function may be nested in a namespace, a type or another function. */
static void index_functions(struct dwarf_info *info, const struct unit *unit, Dwarf_Die *parent,
			    int depth)
{
	Dwarf_Addr base;
	Dwarf_Die die;

	for (int last = depth > NESTING_MAX || dwarf_child(parent, &die); !last;
	     last = dwarf_siblingof(&die, &die)) {
		struct range range = { .item = info->scopes.count };
		int tag = dwarf_tag(&die);

		for (ptrdiff_t at = 0;
		     tag == DW_TAG_subprogram && next_range(unit, &die, &at, &base, &range);) {
			if (range.item == info->scopes.count)
				*PD_PUSH(info->scopes) = (struct scope){ .die = die };
			*PD_PUSH(info->function_ranges) = range;
		}
		if (unit->indexed == INDEXED_ALL ? tag != DW_TAG_inlined_subroutine
						 : tag == DW_TAG_namespace)
			index_functions(info, unit, &die, depth + 1);
	}
}

static void index_unit(struct dwarf_info *info, struct unit *unit, enum index_depth index_depth)
{
	unit->indexed = index_depth;
	unit->first = info->function_ranges.count;
	index_functions(info, unit, &unit->functions, 0);
	unit->count = info->function_ranges.count - unit->first;
	if (unit->count)
		qsort(info->function_ranges.items + unit->first, unit->count, sizeof(struct range),
		      compare_ranges);
}

/*
 * Index only the namespaces at first.  Types and functions make up most of a unit, and seldom
 * contain another function.
 */
static const struct range *function_at(struct dwarf_info *info, struct unit *unit, uint64_t address)
{
	for (;; index_unit(info, unit, unit->indexed + 1)) {
		const struct range *range =
		    unit->count ? find_range(info->function_ranges.items + unit->first, unit->count,
					     address)
				: NULL;

		if (range || unit->indexed == INDEXED_ALL)
			return range;
	}
}

static const char *text_of(const struct dwarf_info *info, Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_load_text(&info->sections, dwarf_attr(die, name, &attribute));
}

/* The linkage name, or else the plain one, from die or the declarations that it stems from. */
static const char *function_name(const struct dwarf_info *info, Dwarf_Die die)
{
	const char *plain = NULL, *linked;
	Dwarf_Attribute origin;

	for (int n = 0; n < ORIGINS_MAX; n++) {
		if ((linked = text_of(info, &die, DW_AT_linkage_name)) ||
		    (linked = text_of(info, &die, DW_AT_MIPS_linkage_name)))
			return linked;
		plain = plain ? plain : text_of(info, &die, DW_AT_name);
		if ((!dwarf_attr(&die, DW_AT_abstract_origin, &origin) &&
		     !dwarf_attr(&die, DW_AT_specification, &origin)) ||
		    !dwz_follow(info, &origin, &die) ||
		    (die.cu != origin.cu && !dwarf_load_unit(&info->sections, &die)))
			break;
	}
	return plain;
}

static const struct scope *index_scope(struct dwarf_info *info, const struct unit *unit,
				       size_t number)
{
	struct scope scope = info->scopes.items[number];
	Dwarf_Addr base;
	Dwarf_Die die;

	if (scope.indexed)
		return &info->scopes.items[number];
	scope.first = info->scope_ranges.count;
	for (int last = dwarf_child(&scope.die, &die); !last; last = dwarf_siblingof(&die, &die)) {
		struct range range = { .item = info->scopes.count };
		int tag = dwarf_tag(&die);

		if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block)
			continue;
		*PD_PUSH(info->scopes) = (struct scope){ .die = die };
		for (ptrdiff_t at = 0; next_range(unit, &die, &at, &base, &range);)
			*PD_PUSH(info->scope_ranges) = range;
	}
	scope.count = info->scope_ranges.count - scope.first;
	scope.indexed = true;
	if (dwarf_tag(&scope.die) == DW_TAG_inlined_subroutine)
		scope.name = function_name(info, scope.die);
	info->scopes.items[number] = scope;
	return &info->scopes.items[number];
}

/* The block or inlined call within scope that holds address, or NULL. */
static const struct scope *descend(struct dwarf_info *info, const struct unit *unit,
				   const struct scope *scope, uint64_t address)
{
	for (size_t n = scope->first; n < scope->first + scope->count; n++) {
		const struct range *range = &info->scope_ranges.items[n];

		if (address - range->start < range->end - range->start)
			return index_scope(info, unit, range->item);
	}
	return NULL;
}

static void note_call_site(struct unit *unit, Dwarf_Die *call, struct source_frame *caller)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) == 0)
		caller->line = (uint32_t)number;
	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) == 0 &&
	    dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
		caller->file = dwarf_filesrc(files, number, NULL, NULL);
}

size_t dwarf_source(struct locator *l, struct dso *dso, uint64_t address,
		    struct source_frame frames[INLINE_DEPTH_MAX])
{
	struct dwarf_info *info = dwarf_info_of(dso);

	if (dwarf_info_source(l, dso) && !info->units_listed)
		list_units(info);

	const struct range *range =
	    find_range(info->unit_ranges.items, info->unit_ranges.count, address);

	if (!range)
		return 0;

	struct unit *unit = &info->units.items[range->item];

	if (!unit->indexed) {
		if (!dwarf_load_unit(&info->sections, &unit->die) ||
		    (l->wants_lines && !dwarf_load_lines(&info->sections, &unit->die)))
			return 0;
		dwo_attach(l, dso, unit);
	}

	const struct range *function = function_at(info, unit, address);
	const struct scope *scope = function ? index_scope(info, unit, function->item) : NULL;
	size_t last = 0;
	int line = 0;

	frames[0] = (struct source_frame){ 0 };
	while (scope && last + 1 < INLINE_DEPTH_MAX &&
	       (scope = descend(info, unit, scope, address))) {
		Dwarf_Die die = scope->die;

		if (dwarf_tag(&die) != DW_TAG_inlined_subroutine)
			continue;
		if (l->wants_lines)
			note_call_site(unit, &die, &frames[last]);
		frames[++last] = (struct source_frame){ .function = scope->name };
	}

	Dwarf_Line *entry = l->wants_lines ? dwarf_getsrc_die(&unit->die, address) : NULL;

	if (entry && dwarf_lineno(entry, &line) == 0) {
		frames[last].file = dwarf_linesrc(entry, NULL, NULL);
		frames[last].line = (uint32_t)line;
	}
	return last + 1;
}
