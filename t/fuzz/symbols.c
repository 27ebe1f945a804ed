/* Whatever pdhist takes names from: an ELF file, kallsyms or a perf map. */
#include <stdlib.h>
#include <unistd.h>

#include "pdhist/symbol/elf_symbols.h"
#include "pdhist/symbol/kallsyms.h"
#include "pdhist/symbol/perf_map.h"
#include "t/fuzz/fuzz.h"

static void look_up_all(struct symtab *tab)
{
	symtab_finish(tab);
	for (size_t n = 0; n < tab->symbols.count; n++) {
		uint64_t address = tab->symbols.items[n].end - n % 2;
		const struct symbol *found = symtab_find(tab, address);

		fuzz_touch_text(tab->symbols.items[n].name);
		if (found && (address < found->start || address >= found->end))
			abort();
	}
}

static void walk_entries(struct binary *b)
{
	uint64_t address = 0;

	b->eh_frame = eh_frame_open(&b->code);
	for (int n = 0; n < 1000; n++) {
		struct eh_extent extent = eh_frame_extent(b->eh_frame, address);

		if (address < extent.first || address > extent.last)
			abort();
		if (!(address = extent.last + 1))
			return;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct binary *b = binary_new();
	struct kallsyms kallsyms = { 0 };

	b->map_fd = fuzz_file(data, size);
	if (elf_file_open(&b->code, b->map_fd, "input")) {
		binary_add_segments(b);
		elf_symbols_add(b, &b->code);
		elf_symbols_add_stubs(b);
		pd_build_id_of_elf(b->map_fd);
		walk_entries(b);
	} else {
		lseek(b->map_fd, 0, SEEK_SET);
		text_file_read(&b->map_text, b->map_fd);
		perf_map_parse(&b->map_text, &b->symtab);
		lseek(b->map_fd, 0, SEEK_SET);
		text_file_read(&kallsyms.file, b->map_fd);
		kallsyms_parse(&kallsyms, "_text");
	}
	look_up_all(&b->symtab);
	look_up_all(&kallsyms.kernel);
	kallsyms_free(&kallsyms);
	binary_free(b);
	return 0;
}
