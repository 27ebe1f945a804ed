/*
 * Which section has the tables depends on the version, the linker and the build mode, and their
 * header lacks both the inlining data and, since Go 1.26, the start of the code.  The runtime's
 * `moduledata` has it all.  No symbol leads to that, so it is known by its shape: a pointer to
 * the header, then a slice (address, length, capacity) for each table, in rising order.
 */
#include "pdhist/go/moduledata.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/memory.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The positions of fields in a moduledata, in words. */
enum {
	HEADER,
	FIRST_SLICE,
	INDEX_LENGTH = 17,
	MAX_PC = 21,
	TEXT,
	FIRST_TEXT_MAP = 39, /* later versions have it further on */
	WORDS = 56,
};

struct words {
	const struct elf_file *file;
	unsigned char *bytes;
	size_t count, size; /* the number of words, and the size of one */
};

static uint64_t word(const struct words *w, size_t n)
{
	return n < w->count ? elf_file_load(w->file, w->bytes + n * w->size, w->size) : 0;
}

/* Where the file has an address, and how many bytes of its section follow; 0 if it has none. */
static uint64_t locate(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	GElf_Shdr shdr;

	for (Elf_Scn *scn = NULL;
	     (scn = elf_nextscn(file->elf, scn)) && gelf_getshdr(scn, &shdr);) {
		if (!(shdr.sh_flags & SHF_ALLOC) || shdr.sh_type == SHT_NOBITS ||
		    address - shdr.sh_addr >= shdr.sh_size ||
		    shdr.sh_offset > (uint64_t)file->size ||
		    shdr.sh_size > (uint64_t)file->size - shdr.sh_offset)
			continue;
		*offset = shdr.sh_offset + (address - shdr.sh_addr);
		return shdr.sh_size - (address - shdr.sh_addr);
	}
	return 0;
}

static bool has_shape(const struct words *w)
{
	uint64_t last = word(w, HEADER);

	for (size_t at = FIRST_SLICE; last && at < FIRST_SLICE + 3 * GO_DATA; at += 3) {
		if (word(w, at) <= last || word(w, at + 1) != word(w, at + 2))
			return false;
		last = word(w, at);
	}
	return last;
}

/*
 * The address of GO_DATA.  The fields before it vary with the version, so it is found through the
 * slice of text sections that follows it.  Since Go 1.26, the end of the tables comes between the
 * two.
 */
static uint64_t data_address(const struct words *w)
{
	enum { TEXT_SECTIONS_MAX = 256 };

	for (size_t at = FIRST_TEXT_MAP; at + 2 < WORDS; at++)
		if (word(w, at + 1) - 1 < TEXT_SECTIONS_MAX && word(w, at + 1) == word(w, at + 2))
			return word(w, word(w, at - 2) > word(w, HEADER) ? at - 2 : at - 1);
	return 0;
}

static bool read_module(const struct words *w, struct go_moduledata *m)
{
	enum { QUANTUM_AT = 6, INDEX_ENTRY = 8 };
	unsigned char header[8];
	uint64_t offset;

	if (locate(w->file, word(w, HEADER), &offset) < sizeof(header) ||
	    pread(w->file->fd, header, sizeof(header), (off_t)offset) != sizeof(header))
		return false;

	uint64_t magic = elf_file_load(w->file, header, 4);

	*m = (struct go_moduledata){ .text = word(w, TEXT),
				     .text_size = word(w, MAX_PC) - word(w, TEXT),
				     .nr_functions = word(w, INDEX_LENGTH) - 1,
				     .quantum = header[QUANTUM_AT],
				     .since_1_20 = magic == MAGIC_1_20 };
	for (size_t n = 0; n < GO_DATA; n++) {
		size_t at = FIRST_SLICE + 3 * n;

		/* The units' length counts bytes in some versions, and entries in others. */
		m->parts[n].size = n == GO_UNITS ? word(w, at + 3) - word(w, at) : word(w, at + 1);
		if (locate(w->file, word(w, at), &m->parts[n].offset) < m->parts[n].size)
			return false;
	}
	m->parts[GO_DATA].size = locate(w->file, data_address(w), &m->parts[GO_DATA].offset);
	return (magic == MAGIC_1_18 || magic == MAGIC_1_20) && m->quantum &&
	       m->nr_functions < m->parts[GO_FUNCTIONS].size / INDEX_ENTRY;
}

static bool scan(struct words w, struct go_moduledata *module)
{
	for (; w.count > TEXT; w.count--, w.bytes += w.size)
		if (has_shape(&w) && read_module(&w, module))
			return true;
	return false;
}

/* Some linkers leave a pointer as 0, for the loader to fill in from its relocation. */
static void relocate(const struct words *w, uint64_t address)
{
	Elf_Data *data = elf_section_data(elf_file_section(w->file, ".rela.dyn", NULL));
	bool big = w->file->header.e_ident[EI_DATA] == ELFDATA2MSB;
	GElf_Rela rela;

	for (int n = 0; data && gelf_getrela(data, n, &rela); n++) {
		uint64_t at = (rela.r_offset - address) / w->size;

		for (size_t byte = 0; at < w->count && !GELF_R_SYM(rela.r_info) && byte < w->size;
		     byte++)
			w->bytes[at * w->size + (big ? w->size - 1 - byte : byte)] =
			    (unsigned char)((uint64_t)rela.r_addend >> 8 * byte);
	}
}

static bool search_section(const struct elf_file *file, const char *name,
			   struct go_moduledata *module)
{
	GElf_Shdr shdr;
	Elf_Data *data = elf_section_data(elf_file_section(file, name, &shdr));
	struct words w = { file, .size = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4 };

	if (!data)
		return false;
	w.bytes = data->d_buf; /* libelf's own copy, since the file is not mapped */
	w.count = data->d_size / w.size;
	if (scan(w, module))
		return true;
	relocate(&w, shdr.sh_addr);
	return scan(w, module);
}

bool go_is_present(const struct elf_file *file)
{
	return elf_file_section(file, ".go.buildinfo", NULL) ||
	       elf_file_section(file, ".gopclntab", NULL);
}

bool go_find_moduledata(const struct elf_file *file, struct go_moduledata *module)
{
	return search_section(file, ".go.module", module) ||
	       search_section(file, ".noptrdata", module);
}
