/* The bytes of an ELF section, which may be compressed with zlib or zstd. */
#pragma once

#include "pdhist/base/jobs.h"
#include "pdhist/elf/decompress.h"
#include "pdhist/elf/file.h"

struct section {
	unsigned char *data; /* NULL if there is none */
	size_t size;
};

/* A decompressed copy of the section, for the caller to free; none if it is empty or damaged. */
struct section section_read(const struct elf_file *file, Elf_Scn *scn);

/* The same for bytes that are not compressed, of which shdr gives only the offset and size. */
struct section section_read_plain(const struct elf_file *file, const GElf_Shdr *shdr);

struct section_layout {
	enum compression compression;
	uint64_t offset, stored; /* of its bytes in the file, after any compression header */
	size_t size;		 /* when expanded */
};

/* False if the section is empty, claims an implausible size, or has an unknown compression. */
bool section_get_layout(const struct elf_file *file, Elf_Scn *scn, struct section_layout *layout);

/*
 * section_read() in two steps, between which a job does the work.  Do not suspend the file
 * meanwhile.
 */
struct section_reader {
	struct job job;
	const struct elf_file *file;
	struct section_layout layout;
	struct section result;
};

void section_begin(struct section_reader *reader, const struct elf_file *file, Elf_Scn *scn);
struct section section_end(struct section_reader *reader);

/* As elf_compress(scn, 0, 0), but also where libelf is too old for zstd. */
bool section_expand(Elf_Scn *scn);
