/*
 * Split DWARF: the binary has only a skeleton of each unit, and a .dwo or .dwp file has the rest.
 * libdw is given a split unit as if it stood alone: its sections under the plain names, and the
 * skeleton's ranges of .debug_addr and .debug_ranges.  It then lacks only the skeleton's base
 * address.  A split unit is used only if it has the skeleton's id.
 */
#include "pdhist/dwarf/info.h"

#include <stdlib.h>

#include "common/base/message.h"
#include "pdhist/dwarf/sections.h"
#include "pdhist/locate/locate.h"

struct split {
	struct dwarf_sections own;  /* those of a .dwo file */
	struct dwarf_sections view; /* borrowed; what the handle reads */
	struct dwarf_handle handle;
	Dwarf_Addr base;
	Dwarf_Half version;
	uint8_t offset_size;
};

struct search {
	struct dwarf_info *info;
	struct unit *unit;
	uint64_t id;
	const char *name, *folder; /* the .dwo file's name, and where it was compiled */
	bool saw_other;		   /* a file was found that lacks the unit */
};

/* An attribute has a standard name and an older one of GNU's. */
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned name, unsigned gnu, Dwarf_Attribute *result)
{
	return dwarf_attr(die, name, result) ? result : dwarf_attr(die, gnu, result);
}

static struct section from_base(struct section s, Dwarf_Attribute *base)
{
	Dwarf_Word offset = 0;

	if ((base && dwarf_formudata(base, &offset) != 0) || offset >= s.size)
		return (struct section){ 0 };
	return (struct section){ s.data + offset, s.size - (size_t)offset };
}

static bool try_sections(struct search *s, struct dwarf_sections sections)
{
	const struct section *whole = s->info->sections.of;
	Dwarf_Die *skeleton = &s->unit->die, die;
	Dwarf_Attribute attribute;
	uint64_t id;

	sections.of[SECTION_ADDR] =
	    from_base(whole[SECTION_ADDR],
		      either(skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base, &attribute));
	sections.of[SECTION_RANGES] = from_base(
	    whole[SECTION_RANGES], dwarf_attr(skeleton, DW_AT_GNU_ranges_base, &attribute));

	struct split split = { .view = sections, .handle = dwarf_handle_open(&sections) };

	for (Dwarf_CU *cu = NULL;
	     dwarf_get_units(split.handle.dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0;) {
		if (dwarf_cu_info(cu, &split.version, NULL, NULL, NULL, &id, NULL,
				  &split.offset_size) != 0 ||
		    id != s->id)
			continue;
		if (dwarf_lowpc(skeleton, &split.base) != 0)
			split.base = 0;
		s->unit->functions = die;
		s->unit->split = pd_alloc(1, sizeof(split));
		*s->unit->split = split;
		return true;
	}
	dwarf_handle_close(&split.handle);
	return false;
}

/* Frees path. */
static bool read_file(struct dwarf_sections *sections, char *path)
{
	struct elf_file file = { 0 };

	if (!locate_try(&file, path, &(struct pd_build_id){ 0 }))
		return false;
	*sections = dwarf_sections_read(&file, SECTIONS_SPLIT, true);
	elf_file_close(&file);
	return true;
}

/* Frees path. */
static bool try_file(struct search *s, char *path)
{
	struct dwarf_sections sections;

	if (!read_file(&sections, path))
		return false;
	if (try_sections(s, sections)) {
		s->unit->split->own = sections;
		return true;
	}
	s->saw_other = true;
	dwarf_sections_free(&sections);
	return false;
}

/*
 * A relative name counts from where the build ran, which is usually the binary's folder or one
 * above it.
 */
static bool try_around(struct search *s, const char *root, const char *binary)
{
	const char *slash = strrchr(s->name, '/');
	bool relative = *s->name != '/', nearest = true;

	for (int end = (int)strlen(binary); end--;) {
		if (binary[end] != '/')
			continue;
		if ((relative && *s->folder != '/' &&
		     try_file(s,
			      pd_format("%s%.*s/%s/%s", root, end, binary, s->folder, s->name))) ||
		    (relative && try_file(s, pd_format("%s%.*s/%s", root, end, binary, s->name))) ||
		    (nearest && slash &&
		     try_file(s, pd_format("%s%.*s%s", root, end, binary, slash))))
			return true;
		nearest = false;
	}
	return false;
}

static bool try_files(struct search *s, const char *root, const struct dso *dso)
{
	const char *debug = dso->binary->debug.path;
	char *stated =
	    *s->name == '/' ? pd_strdup(s->name) : pd_format("%s/%s", s->folder, s->name);
	bool ok = try_file(s, pd_format("%s%s", *stated == '/' ? root : "", stated)) ||
		  try_around(s, root, dso->path) || (debug && try_around(s, "", debug)) ||
		  (*root && *stated == '/' && try_file(s, pd_strdup(stated)));

	free(stated);
	return ok;
}

static bool try_package(struct search *s, const char *root, const struct dso *dso)
{
	struct dwarf_info *info = s->info;
	const char *debug = dso->binary->debug.path;

	if (!info->package_sought)
		info->has_package =
		    read_file(&info->package, pd_format("%s%s.dwp", root, dso->path)) ||
		    (debug && read_file(&info->package, pd_format("%s.dwp", debug))) ||
		    read_file(&info->package,
			      pd_format("%s%s%s.dwp", root, PD_DEBUG_ROOT, dso->path));
	info->package_sought = true;

	struct dwarf_sections sections = info->package;

	return dwp_select_unit(&sections, s->id) && try_sections(s, sections);
}

void dwo_attach(struct locator *l, const struct dso *dso, struct unit *unit)
{
	struct search s = { .info = dso->binary->dwarf, .unit = unit };
	Dwarf_Attribute attribute;

	s.name = dwarf_load_text(
	    &s.info->sections, either(&unit->die, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &attribute));
	s.folder =
	    dwarf_load_text(&s.info->sections, dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
	s.folder = s.folder && *s.folder ? s.folder : ".";
	if (!s.name ||
	    dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, NULL, &s.id, NULL, NULL) != 0 ||
	    try_package(&s, l->opt->symfs, dso) || try_files(&s, l->opt->symfs, dso) ||
	    s.info->warned_split)
		return;
	s.info->warned_split = true;
	pd_warn("%s: %s is %s%s, so inlined frames are missing; put this build's .dwo files or "
		"%s.dwp beside it",
		dso->path, s.name, s.saw_other ? "damaged or of another build" : "not found",
		s.info->has_package ? ", and the .dwp file is damaged or of another build" : "",
		basename(dso->path));
}

/* Where in .debug_rnglists the list of a DIE is, or 0.  An index counts from the header's end. */
static ptrdiff_t list_offset(const struct split *split, Dwarf_Attribute *ranges)
{
	const struct section *lists = &split->view.of[SECTION_RNGLISTS];
	struct pd_cursor c = pd_cursor_of(lists->data, lists->size);
	size_t header = split->offset_size == 8 ? 20 : 12;
	Dwarf_Word offset;

	if (dwarf_formudata(ranges, &offset) != 0)
		return 0;
	if (dwarf_whatform(ranges) == DW_FORM_rnglistx) {
		pd_take(&c, header, 1);
		pd_take(&c, offset, split->offset_size);
		offset = header + dwarf_sections_number(&split->view, &c, split->offset_size);
	}
	return !c.overrun && offset >= header && offset < lists->size ? (ptrdiff_t)offset : 0;
}

ptrdiff_t dwo_ranges(const struct unit *unit, Dwarf_Die *die, ptrdiff_t at, Dwarf_Addr *base,
		     struct range *range)
{
	const struct split *split = unit->split;
	Dwarf_Attribute ranges;

	if (!split || !split->base || !dwarf_attr(die, DW_AT_ranges, &ranges))
		return dwarf_ranges(die, at, base, &range->start, &range->end);

	/*
	 * libdw uses our base address when it resumes a list, but 0 when it starts one.  So start
	 * the list here.
	 */
	if (!at && split->version >= 5) {
		*base = split->base;
		at = list_offset(split, &ranges);
		if (!at)
			return -1;
	}
	at = dwarf_ranges(die, at, base, &range->start, &range->end);
	if (at > 0 && split->version < 5 && !*base) { /* in DWARF 4, every entry is relative */
		range->start += split->base;
		range->end += split->base;
	}
	return at;
}

void dwo_free(struct split *split)
{
	if (!split)
		return;
	dwarf_handle_close(&split->handle);
	dwarf_sections_free(&split->own);
	free(split);
}
