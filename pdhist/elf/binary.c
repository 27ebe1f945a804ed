#include "pdhist/elf/binary.h"

#include <stdlib.h>
#include <unistd.h>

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

void binary_suspend(struct binary *b)
{
	if (!b->code.elf && !b->debug.elf)
		return;
	elf_file_close(&b->mini);

	bool code_holds = elf_file_suspend(&b->code);

	if (!elf_file_suspend(&b->debug) || !code_holds)
		symtab_free(&b->symtab);
}

void binary_free(struct binary *b)
{
	symtab_free(&b->symtab);
	symtab_free(&b->variables);
	while (b->names.count)
		free(b->names.items[--b->names.count]);
	free(b->names.items);
	free(b->segments.items);
	free(b->map_text.text.data);
	elf_file_close(&b->code);
	elf_file_close(&b->debug);
	elf_file_close(&b->mini);
	if (b->map_fd >= 0)
		close(b->map_fd);
	free(b);
}
