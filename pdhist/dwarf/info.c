#include "pdhist/dwarf/info.h"

#include <stdlib.h>

#include "pdhist/dwarf/sections.h"

/* Smaller sections are read whole, because lazy loading decompresses each hit twice. */
enum { LARGE_SECTION = 12 << 20 };

struct dwarf_info *dwarf_info_of(struct dso *dso)
{
	struct binary *b = dso->binary;

	if (!b->dwarf)
		b->dwarf = pd_alloc(1, sizeof(*b->dwarf));
	return b->dwarf;
}

static bool is_slow(const struct elf_file *file)
{
	struct section_layout layout;

	return section_get_layout(file, elf_file_section(file, ".debug_info", NULL), &layout) &&
	       layout.compression != COMPRESSION_NONE && layout.size >= LARGE_SECTION &&
	       elf_file_section(file, ".debug_aranges", NULL);
}

/*
 * The files are opened at the first hit, because they may be reachable only through a process that
 * is still alive.
 */
static void seek_source(struct dwarf_info *info, struct locator *l, struct dso *dso)
{
	if (info->source_sought)
		return;
	info->source_sought = true;
	info->unread = locate_dwarf_file(l, dso);
	if (!info->unread)
		return;

	struct dwz_link link = dwz_read_link(info->unread);

	if (link.path)
		dwz_open(l, dso, info->unread->path, &link);
	free(link.path);
	info->slow = is_slow(info->unread);
	if (info->slow)
		elf_file_suspend(info->unread);
}

bool dwarf_expect(struct locator *l, struct dso *dso, uint64_t address)
{
	struct dwarf_info *info = dwarf_info_of(dso);

	seek_source(info, l, dso);
	if (!info->unread || !info->slow)
		return false;
	*PD_PUSH(info->hits.addresses) = address;
	return true;
}

static void read_source(struct dwarf_info *info, struct elf_file *file, bool wants_lines)
{
	if (info->hits.addresses.count) {
		struct section aranges =
		    section_read(file, elf_file_section(file, ".debug_aranges", NULL));

		dwarf_aranges_match(&(struct dwarf_sections){ .header = file->header }, aranges,
				    &info->hits);
		free(aranges.data);
	}
	info->sections =
	    dwarf_sections_scan(file, SECTIONS_SOURCE & ~(wants_lines ? 0 : 1U << SECTION_LINE),
				LARGE_SECTION, &info->hits);
	info->source = dwarf_handle_open(&info->sections);
	if (info->source.dwarf && info->dwz.dwarf)
		dwarf_setalt(info->source.dwarf, info->dwz.dwarf);
}

Dwarf *dwarf_info_source(struct locator *l, struct dso *dso)
{
	struct dwarf_info *info = dwarf_info_of(dso);

	seek_source(info, l, dso);
	if (info->unread && elf_file_resume(info->unread))
		read_source(info, info->unread, l->wants_lines);
	info->unread = NULL;
	return info->source.dwarf;
}

void dwarf_info_free(struct dwarf_info *info)
{
	if (!info)
		return;
	for (size_t n = 0; n < info->units.count; n++)
		dwo_free(info->units.items[n].split);
	dwarf_handle_close(&info->source);
	dwarf_handle_close(&info->dwz);
	dwarf_sections_free(&info->sections);
	dwarf_sections_free(&info->dwz_sections);
	dwarf_sections_free(&info->package);
	free(info->hits.addresses.items);
	free(info->hits.units.items);
	free(info->units.items);
	free(info->scopes.items);
	free(info->scope_ranges.items);
	free(info->unit_ranges.items);
	free(info->function_ranges.items);
	free(info);
}
