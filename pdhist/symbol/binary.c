#include "pdhist/symbol/binary.h"

#include <stdlib.h>
#include <unistd.h>

#include "pdhist/symbol/dwarf.h"

struct binary *binary_new(void)
{
	struct binary *b = pd_alloc(1, sizeof(*b));

	b->map_fd = -1;
	return b;
}

void binary_add_segments(struct binary *b)
{
	GElf_Phdr phdr;

	for (int executable = 1; executable >= 0; executable--)
		for (int n = 0; gelf_getphdr(b->code.elf, n, &phdr); n++)
			if (phdr.p_type == PT_LOAD && executable == !!(phdr.p_flags & PF_X))
				*PD_PUSH(b->segments) =
				    (struct segment){ phdr.p_offset, phdr.p_filesz, phdr.p_vaddr };
}

void binary_free(struct binary *b)
{
	if (!b)
		return;
	dwarf_info_free(b->dwarf);
	symtab_free(&b->symtab);
	for (size_t n = 0; n < b->names.count; n++)
		free(b->names.items[n]);
	free(b->names.items);
	free(b->segments.items);
	free(b->map_text.text.data);
	free(b->frames);
	elf_file_close(&b->code);
	elf_file_close(&b->debug);
	elf_file_close(&b->mini);
	if (b->map_fd >= 0)
		close(b->map_fd);
	free(b);
}
