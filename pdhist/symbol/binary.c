#include "pdhist/symbol/binary.h"

#include <stdlib.h>
#include <unistd.h>

#include "pdhist/symbol/dwarf.h"
#include "pdhist/symbol/go_table.h"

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

struct eh_frame *binary_eh_frame(struct binary *b)
{
	if (!b->eh_frame_sought && elf_file_wake(&b->code)) {
		b->eh_frame = eh_frame_open(&b->code);
		elf_file_rest(&b->code, NULL);
	}
	b->eh_frame_sought = true;
	return b->eh_frame;
}

void binary_rest(struct binary *b)
{
	if (!b->code.elf && !b->debug.elf)
		return;
	elf_file_close(&b->mini);

	bool code_holds = elf_file_rest(&b->code, NULL);

	if (!elf_file_rest(&b->debug, NULL) || !code_holds)
		symtab_free(&b->symtab);
}

void binary_free(struct binary *b)
{
	if (!b)
		return;
	dwarf_info_free(b->dwarf);
	go_table_free(b->go);
	eh_frame_free(b->eh_frame);
	symtab_free(&b->symtab);
	symtab_free(&b->variables);
	while (b->names.count)
		free(b->names.items[--b->names.count]);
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
