/* The bytes of an ELF section, which may be compressed with zlib or zstd. */
#pragma once

#include "pdhist/symbol/elf_file.h"

struct section {
	unsigned char *data; /* NULL if there is none */
	size_t size;
};

/* A copy of its expanded content, for the caller to free; none if it is empty or damaged. */
struct section section_read(const struct elf_file *file, Elf_Scn *scn);

/* As elf_compress(scn, 0, 0), but also where libelf is too old for zstd. */
bool section_expand(Elf_Scn *scn);
