#include "pdhist/symbol/binary.h"

#include <stdlib.h>

static void add_segments(struct binary *b, bool executable)
{
	GElf_Phdr phdr;

	for (int n = 0; gelf_getphdr(b->code, n, &phdr); n++)
		if (phdr.p_type == PT_LOAD && executable == !!(phdr.p_flags & PF_X))
			*PD_PUSH(b->segments) =
			    (struct segment){ phdr.p_offset, phdr.p_filesz, phdr.p_vaddr };
}

bool binary_open_code(struct binary *b, int fd)
{
	elf_version(EV_CURRENT);
	b->code = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (!b->code || elf_kind(b->code) != ELF_K_ELF || elf_cntl(b->code, ELF_C_FDREAD) != 0) {
		elf_end(b->code);
		b->code = NULL;
		return false;
	}
	add_segments(b, true);
	add_segments(b, false);
	return true;
}

uint64_t binary_address(const struct binary *b, uint64_t offset)
{
	for (size_t n = 0; n < b->segments.count; n++)
		if (offset - b->segments.items[n].offset < b->segments.items[n].size)
			return offset - b->segments.items[n].offset + b->segments.items[n].address;
	return offset + b->bias;
}

void binary_free(struct binary *b)
{
	if (!b)
		return;
	symtab_free(&b->symtab);
	free(b->segments.items);
	elf_end(b->code);
	elf_end(b->debug);
	free(b);
}
