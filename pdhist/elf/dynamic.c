/*
 * The dynamic segment has the addresses of the symbol and string tables.  Only a hash table tells
 * how many symbols there are.
 */
#include "pdhist/elf/symbols.h"

#include <sys/param.h>

#include "common/record/cursor.h"

enum { CHAIN_STEP = 256 }; /* words that are read at once */

uint64_t elf_dynamic_value(Elf_Data *dynamic, int64_t tag)
{
	GElf_Dyn dyn;

	for (int n = 0; dynamic && gelf_getdyn(dynamic, n, &dyn) && dyn.d_tag != DT_NULL; n++)
		if (dyn.d_tag == tag)
			return dyn.d_un.d_val;
	return 0;
}

/* The file offset of address, and the bytes from there to its segment's end; else a size of 0. */
static GElf_Shdr file_range_of(const struct elf_file *file, uint64_t address)
{
	GElf_Phdr phdr;

	for (int n = 0; address && gelf_getphdr(file->elf, n, &phdr); n++)
		if (phdr.p_type == PT_LOAD && address - phdr.p_vaddr < phdr.p_filesz)
			return (GElf_Shdr){ .sh_offset = address - phdr.p_vaddr + phdr.p_offset,
					    .sh_size = phdr.p_vaddr + phdr.p_filesz - address };
	return (GElf_Shdr){ 0 };
}

/* Up to count items at address, in host order; NULL if there are none. */
static Elf_Data *items_at(const struct elf_file *file, uint64_t address, uint64_t count,
			  Elf_Type type)
{
	GElf_Shdr range = file_range_of(file, address);
	size_t size = gelf_fsize(file->elf, type, 1, EV_CURRENT);

	count = size ? MIN(count, range.sh_size / size) : 0;
	return count ? elf_file_chunk(file, range.sh_offset, count * size, type) : NULL;
}

static struct pd_cursor words_at(const struct elf_file *file, uint64_t address, uint64_t count)
{
	const Elf_Data *data = items_at(file, address, count, ELF_T_WORD);

	return pd_cursor_of(data ? data->d_buf : NULL, data ? data->d_size : 0);
}

/*
 * DT_GNU_HASH has a header, a Bloom filter, the first symbol of each bucket's chain, and then a
 * word for each hashed symbol.  The chains follow one another, and the last word of each is odd.
 */
static uint64_t count_by_gnu_hash(const struct elf_file *file, uint64_t table)
{
	struct pd_cursor c = words_at(file, table, 4);
	uint64_t nr_buckets = pd_u32(&c), first = pd_u32(&c), filter = pd_u32(&c), last = 0;
	uint64_t buckets = table + 16 + filter * gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT);

	for (c = words_at(file, buckets, nr_buckets); pd_left(&c);) {
		uint64_t start = pd_u32(&c);

		last = MAX(last, start);
	}
	if (!last || last < first)
		return first;
	while (c = words_at(file, buckets + 4 * (nr_buckets + last - first), CHAIN_STEP),
	       pd_left(&c))
		for (; pd_left(&c); last++)
			if (pd_u32(&c) & 1)
				return last + 1;
	return last;
}

/*
 * The second word of DT_HASH is the count.  On s390x the words have 64 bits, against the standard.
 */
static uint64_t count_by_hash(const struct elf_file *file, uint64_t table)
{
	bool wide =
	    file->header.e_machine == EM_S390 && file->header.e_ident[EI_CLASS] == ELFCLASS64;
	struct pd_cursor c = words_at(file, table + (wide ? 12 : 4), 1);

	return pd_u32(&c);
}

struct elf_symbol_table elf_dynamic_symbols(const struct elf_file *file)
{
	Elf_Data *dynamic = NULL;
	GElf_Phdr phdr;

	for (int n = 0; !dynamic && gelf_getphdr(file->elf, n, &phdr); n++)
		if (phdr.p_type == PT_DYNAMIC)
			dynamic = elf_file_chunk(file, phdr.p_offset, phdr.p_filesz, ELF_T_DYN);

	uint64_t hash = elf_dynamic_value(dynamic, DT_HASH),
		 gnu_hash = elf_dynamic_value(dynamic, DT_GNU_HASH);
	uint64_t count = hash ? count_by_hash(file, hash) : count_by_gnu_hash(file, gnu_hash);
	GElf_Shdr names = file_range_of(file, elf_dynamic_value(dynamic, DT_STRTAB));
	Elf_Data *symbols = items_at(file, elf_dynamic_value(dynamic, DT_SYMTAB), count, ELF_T_SYM);

	if (!symbols)
		return (struct elf_symbol_table){ 0 };
	names.sh_size = MIN(names.sh_size, elf_dynamic_value(dynamic, DT_STRSZ));
	return (struct elf_symbol_table){
		.symbols = symbols,
		.versions =
		    items_at(file, elf_dynamic_value(dynamic, DT_VERSYM), count, ELF_T_HALF),
		.names = section_read_plain(file, &names),
	};
}
