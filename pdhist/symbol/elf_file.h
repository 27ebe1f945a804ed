/* An ELF file of any class and byte order, open for reading with no descriptor held. */
#ifndef PDHIST_ELF_FILE_H
#define PDHIST_ELF_FILE_H

#include <gelf.h>

#include "common/build_id.h"

struct elf_file { /* all zero if there is none */
	Elf *elf;
	GElf_Ehdr header;
	char *path;
};

/* fd may be closed afterwards.  False if it holds no ELF file. */
bool elf_file_open(struct elf_file *file, int fd, const char *path);
void elf_file_close(struct elf_file *file);

/* The section of that name, or NULL; shdr is filled unless it is NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *shdr);

/* A section's content, expanded if it is compressed; NULL if it has none. */
Elf_Data *elf_section_data(Elf_Scn *scn);

/* A number of size bytes in the file's byte order. */
uint64_t elf_file_load(const struct elf_file *file, const unsigned char *bytes, size_t size);

#endif
