#include "pdhist/symbol/dwarf_info.h"

#include <stdlib.h>

/* With no such section libdw copies the whole file, which is right only if it has no sections. */
static Dwarf_CFI *read_eh_frame(const struct elf_file *file)
{
	return elf_file_section(file, ".eh_frame", NULL) || !elf_nextscn(file->elf, NULL)
		   ? dwarf_getcfi_elf(file->elf)
		   : NULL;
}

struct dwarf_info *dwarf_info_of(struct resolver *r, struct dso *dso)
{
	struct binary *b = resolver_binary(r, dso);

	if (b->dwarf)
		return b->dwarf;
	b->dwarf = pd_alloc(1, sizeof(*b->dwarf));
	b->dwarf->eh_frame = elf_file_wake(&b->code) ? read_eh_frame(&b->code) : NULL;
	if (!elf_file_rest(&b->code, b->dwarf->eh_frame ? &b->dwarf->eh_frame_copy : NULL)) {
		dwarf_cfi_end(b->dwarf->eh_frame);
		b->dwarf->eh_frame = NULL;
	}
	return b->dwarf;
}

/* libdw reads and expands every section that it knows, and those about variables are large. */
static void hide_unused_sections(const struct elf_file *file)
{
	static const char *const unused[] = {
		".debug_loc",	  ".debug_loclists", ".debug_macro",
		".debug_macinfo", ".debug_pubnames", ".debug_aranges"
	};
	GElf_Shdr shdr;

	for (size_t n = 0; n < PD_COUNT(unused); n++) {
		Elf_Scn *scn = elf_file_section(file, unused[n], &shdr);

		shdr.sh_type = SHT_NOBITS; /* in our private copy of the file */
		if (scn)
			gelf_update_shdr(scn, &shdr);
	}
}

Dwarf *dwarf_info_sections(struct resolver *r, struct dso *dso)
{
	struct dwarf_info *info = dwarf_info_of(r, dso);
	struct elf_file *file = info->dwarf_sought ? NULL : resolver_dwarf_file(r, dso);

	info->dwarf_sought = true;
	if (file) {
		hide_unused_sections(file);
		info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
		if (!elf_file_rest(file, &info->dwarf_copy)) {
			dwarf_end(info->dwarf);
			info->dwarf = NULL;
		}
	}
	return info->dwarf;
}

void dwarf_info_free(struct dwarf_info *info)
{
	if (!info)
		return;
	dwarf_cfi_end(info->eh_frame);
	dwarf_end(info->dwarf);
	elf_end(info->eh_frame_copy);
	elf_end(info->dwarf_copy);
	free(info->units.items);
	free(info->functions.items);
	free(info->unit_ranges.items);
	free(info->function_ranges.items);
	free(info);
}
