/* What pdhist itself parses of debug files: packed sections, aranges, dwz links, a .dwp's index. */
#include <stdlib.h>
#include <unistd.h>

#include "pdhist/dwarf/info.h"
#include "pdhist/dwarf/sections.h"
#include "t/fuzz/fuzz.h"

enum { IDS_TRIED = 32 };

static void open_sections(const struct dwarf_sections *sections)
{
	struct dwarf_handle handle = dwarf_handle_open(sections);

	for (unsigned which = 0; which < NR_SECTIONS; which++)
		fuzz_touch(sections->of[which].data, sections->of[which].size);
	dwarf_handle_close(&handle);
}

/* The index begins with its ids, so its own words are the keys that it has. */
static void select_units(const struct dwarf_sections *sections)
{
	const struct section *index = &sections->of[SECTION_CU_INDEX];
	struct pd_cursor c = pd_cursor_of(index->data, index->size);

	for (int n = 0; n < IDS_TRIED && !c.overrun; n++) {
		struct dwarf_sections unit = *sections;

		if (dwp_select_unit(&unit, dwarf_sections_number(sections, &c, 8)))
			open_sections(&unit);
	}
}

/* What is brought in later must be what reading the section whole gives. */
static void read_on_demand(struct elf_file *file)
{
	struct section aranges = section_read(file, elf_file_section(file, ".debug_aranges", NULL));
	struct dwarf_sections whole = dwarf_sections_read(file, SECTIONS_SOURCE, false),
			      sections = { 0 };
	struct dwarf_hits hits = { 0 };

	for (uint64_t address = 0x1000; address < 0x1400; address += 0x40)
		*PD_PUSH(hits.addresses) = address;
	dwarf_aranges_match(&whole, aranges, &hits);
	if (elf_file_resume(file))
		sections = dwarf_sections_scan(file, SECTIONS_SOURCE, 1, &hits);
	for (unsigned which = 0; which < NR_SECTIONS; which++) {
		const struct section *s = &sections.of[which];

		if (sections.lazy[which] &&
		    lazy_section_load(sections.lazy[which], s->size / 2, SIZE_MAX) &&
		    lazy_section_load(sections.lazy[which], 0, s->size) &&
		    whole.of[which].size == s->size &&
		    memcmp(s->data, whole.of[which].data, s->size) != 0)
			abort();
	}
	open_sections(&sections);
	dwarf_sections_free(&sections);
	dwarf_sections_free(&whole);
	free(hits.addresses.items);
	free(hits.units.items);
	free(aranges.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = fuzz_file(data, size);
	struct elf_file file = { 0 };

	for (int split = 0; split < 2 && elf_file_open(&file, fd, "input"); split++) {
		free(dwz_read_link(&file).path);
		for (Elf_Scn *scn = NULL; split && (scn = elf_nextscn(file.elf, scn));) {
			const Elf_Data *content = elf_section_data(scn);

			if (content)
				fuzz_touch(content->d_buf, content->d_size);
		}

		struct dwarf_sections sections =
		    dwarf_sections_read(&file, SECTIONS_SOURCE | SECTIONS_SPLIT, split);

		open_sections(&sections);
		select_units(&sections);
		dwarf_sections_free(&sections);
		elf_file_close(&file);
	}
	if (elf_file_open(&file, fd, "input"))
		read_on_demand(&file);
	elf_file_close(&file);
	close(fd);
	return 0;
}
