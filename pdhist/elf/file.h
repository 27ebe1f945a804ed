/*
 * An ELF file of any class and byte order.  It may be overwritten at any moment, so it is never
 * mapped: sections are copied, and are trusted only if the file is unchanged afterwards.  Between
 * reads the file is suspended, and then holds at most a descriptor.
 */
#pragma once

#include <gelf.h>
#include <time.h>

#include "common/binary/elf_id.h"

struct elf_file { /* all zero if there is none */
	Elf *elf; /* NULL while it is suspended */
	GElf_Ehdr header;
	char *path;
	int fd; /* may be -1 while it is suspended */
	struct pd_build_id id;
	bool lost; /* it has changed or gone, and the user was warned */
	int64_t size;
	struct timespec modified;
};

/* fd may be closed afterwards.  False if it holds no ELF file. */
bool elf_file_open(struct elf_file *file, int fd, const char *path);
void elf_file_close(struct elf_file *file);

/*
 * Free what libelf has read.  False, with a warning, if the file has changed, so that what was read
 * cannot be trusted.
 */
bool elf_file_suspend(struct elf_file *file);

/*
 * Make a suspended file readable again.  False if there is no file, or if it has changed, which
 * warns once.
 */
bool elf_file_resume(struct elf_file *file);

/*
 * Copy size bytes from offset, even from a suspended file.  False if they are not there, or if the
 * file has changed, which warns once.
 */
bool elf_file_read(struct elf_file *file, uint64_t offset, void *bytes, size_t size);

/* Whether so few descriptors are in use that fd may stay open for long. */
bool descriptor_is_spare(int fd);

static inline bool elf_file_has_sections(const struct elf_file *file)
{
	return elf_nextscn(file->elf, NULL);
}

/* The section of that name, or NULL; shdr is filled unless it is NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *shdr);

/* A section's content, expanded if it is compressed; NULL if it has none. */
Elf_Data *elf_section_data(Elf_Scn *scn);

/* Items at offset, in host order, lent until the file is suspended; NULL if some are missing. */
Elf_Data *elf_file_chunk(const struct elf_file *file, uint64_t offset, uint64_t size,
			 Elf_Type type);

/* A number of size bytes in the file's byte order. */
uint64_t elf_file_load(const struct elf_file *file, const unsigned char *bytes, size_t size);
