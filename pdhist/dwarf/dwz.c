#include "pdhist/dwarf/info.h"

#include <stdlib.h>

#include "common/base/message.h"
#include "pdhist/locate/locate.h"

/*
 * dwz moves what several binaries have in common to one file, to which each of them links.
 * .gnu_debugaltlink is a path and an id.  .debug_sup has a version and a flag before the path, and
 * a size before the id.
 */
struct dwz_link dwz_read_link(const struct elf_file *file)
{
	Elf_Scn *gnu = elf_file_section(file, ".gnu_debugaltlink", NULL);
	struct section s =
	    section_read(file, gnu ? gnu : elf_file_section(file, ".debug_sup", NULL));
	struct pd_cursor c = pd_cursor_of(s.data, s.size);
	struct dwz_link link = { .standard = !gnu };

	pd_take(&c, gnu ? 0 : 3, 1);

	const char *path = pd_cstr(&c);
	size_t size = gnu ? pd_left(&c) : pd_u8(&c);
	const void *id = pd_take(&c, size, 1);

	if (!c.overrun) {
		link.path = pd_strdup(path);
		link.id.size = (uint8_t)(size < PD_BUILD_ID_MAX ? size : PD_BUILD_ID_MAX);
		memcpy(link.id.bytes, id, link.id.size);
	}
	free(s.data);
	return link;
}

/* Frees path. */
static bool try_file(struct elf_file *file, char *path, const struct dwz_link *link)
{
	if (!link->standard)
		return locate_try(file, path, &link->id);
	if (!locate_try(file, path, &(struct pd_build_id){ 0 }))
		return false;

	struct dwz_link own = dwz_read_link(file);

	if (!own.path || (link->id.size && !pd_build_id_equal(&own.id, &link->id)))
		elf_file_close(file);
	free(own.path);
	return file->elf;
}

static char *beside(const char *root, const char *file, const char *name)
{
	const char *slash = file ? strrchr(file, '/') : NULL;

	return slash ? pd_format("%s%.*s/%s", root, (int)(slash - file), file, name) : NULL;
}

/* A relative link counts from the file's real path, not from a .build-id symlink or a cache. */
static bool try_path(struct elf_file *file, const char *root, const struct dso *dso,
		     const char *from, const struct dwz_link *link)
{
	char *real = realpath(from, NULL);
	const char *path = link->path;
	bool ok = (*path == '/' ? try_file(file, pd_format("%s%s", root, path), link)
				: try_file(file, beside("", real, path), link) ||
				      try_file(file, beside(root, dso->path, path), link)) ||
		  try_file(file, beside("", real, basename(path)), link);

	free(real);
	return ok;
}

static bool try_id(struct elf_file *file, struct locator *l, const struct dso *dso,
		   const struct dwz_link *link)
{
	const struct pd_build_id *id = &link->id;
	char *process = pd_format("/proc/%d/root", dso->pid);
	bool ok =
	    id->size &&
	    (try_file(file, pd_build_id_path(l->opt->symfs, PD_DEBUG_ROOT, id, ".debug"), link) ||
	     try_file(file, pd_build_id_path("", l->opt->cache, id, "/debug"), link) ||
	     try_file(file, pd_build_id_path(process, PD_DEBUG_ROOT, id, ".debug"), link) ||
	     (*link->path == '/' && try_file(file, pd_format("%s%s", process, link->path), link)) ||
	     try_file(file, debuginfod_fetch(&l->servers, id, true), link));

	free(process);
	return ok;
}

void dwz_open(struct locator *l, const struct dso *dso, const char *from,
	      const struct dwz_link *link)
{
	struct dwarf_info *info = dso->binary->dwarf;
	struct elf_file file = { 0 };
	char text[PD_BUILD_ID_TEXT];

	if (!try_path(&file, l->opt->symfs, dso, from, link) && !try_id(&file, l, dso, link)) {
		pd_warn("%s: its dwz file %s, with id %s, is not found, so inlined frames may lack "
			"names; install it, or set DEBUGINFOD_URLS",
			dso->path, link->path, pd_build_id_text(&link->id, text));
		return;
	}
	info->dwz_sections = dwarf_sections_read(&file, SECTIONS_NAMES, false);
	info->dwz = dwarf_handle_open(&info->dwz_sections);
	elf_file_close(&file);
}

bool dwz_follow(const struct dwarf_info *info, Dwarf_Attribute *reference, Dwarf_Die *die)
{
	unsigned form = dwarf_whatform(reference);

	if (form != DW_FORM_ref_sup4 && form != DW_FORM_ref_sup8)
		return dwarf_formref_die(reference, die);

	const struct section *s = &info->sections.of[SECTION_INFO];
	struct pd_cursor c = pd_cursor_of(s->data, s->size);

	pd_take(&c, (uintptr_t)reference->valp - (uintptr_t)s->data, 1);

	uint64_t offset =
	    dwarf_sections_number(&info->sections, &c, form == DW_FORM_ref_sup4 ? 4 : 8);

	return !c.overrun && dwarf_offdie(info->dwz.dwarf, offset, die);
}
