/*
 * .eh_frame is described in the Linux Standard Base, under "Exception Frames", and .debug_frame in
 * section 6.4.1 of DWARF 5.  The linker leaves a sorted index of the former in .eh_frame_hdr.
 * Where there is none, as in static programs, an index is built here.
 */
#include "pdhist/cfi/table.h"

#include <byteswap.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/map.h"
#include "common/base/message.h"
#include "pdhist/cfi/interpreter.h"
#include "pdhist/elf/section.h"

enum { ENTRY_MAX = 16 << 20, FIRST_READ = 256, HEADER_SIZE = 12 };
/*
 * The cost of one small read, as the bytes that could be copied in that time.  A rule counts for
 * more, because more rules are likely to follow.
 */
enum { EXTENT_COST = 1 << 10, RULE_COST = 16 << 10 };

struct index_entry {
	int32_t start, entry; /* addresses, relative to `base` */
};

/* A common information entry, which several FDEs share. */
struct cie {
	bool valid, has_augmentation; /* if the latter, each FDE has augmentation data */
	struct cie_info common;
	struct pd_buffer bytes;
};

struct cfi_table {
	struct elf_file *file;
	uint64_t base;
	uint64_t to_offset; /* an entry's address + to_offset is its offset in the file */
	PD_ARRAY(struct index_entry) index;
	struct pd_map cies;	/* by address */
	struct pd_buffer bytes; /* of the entry last read */
	uint64_t start, size;	/* of the section in the file */
	uint64_t spent;		/* the cost of the single reads so far */
	uint32_t *sizes;	/* of each function in the index; 0 if not yet known */
	unsigned char *copy;
	bool is_debug_frame; /* the section is then in `copy`, with the address `base` */
	bool warned;
};

static struct decoder decoder_of(const struct cfi_table *cfi, const void *data, size_t size,
				 uint64_t address)
{
	const unsigned char *ident = cfi->file->header.e_ident;

	return (struct decoder){ .c = pd_cursor_of(data, size),
				 .origin = address - (uintptr_t)pd_cursor_of(data, size).pos,
				 .word_size = ident[EI_CLASS] == ELFCLASS32 ? 4 : 8,
				 .big_endian = ident[EI_DATA] == ELFDATA2MSB };
}

/* Read the entry at address into bytes, and give a decoder for what follows its length. */
static struct decoder read_entry(struct cfi_table *cfi, uint64_t address, struct pd_buffer *bytes)
{
	uint64_t offset = address + cfi->to_offset, end = (uint64_t)cfi->file->size;
	size_t left = offset < end ? (size_t)MIN(end - offset, ENTRY_MAX) : 0;
	size_t size = MIN(left, FIRST_READ);

	bytes->size = 0;

	bool ok = size >= 4 && elf_file_read(cfi->file, offset, pd_extend(bytes, size), size);
	uint64_t total = ok ? 4 + elf_file_load(cfi->file, bytes->data, 4) : 0;

	ok = ok && total <= left &&
	     (total <= size || elf_file_read(cfi->file, offset + size,
					     pd_extend(bytes, total - size), total - size));
	return decoder_of(cfi, ok ? bytes->data + 4 : NULL, ok ? total - 4 : 0, address + 4);
}

/* Take an entry's length, which in 64-bit DWARF follows an escape, and give what it spans. */
static struct decoder take_entry(const struct cfi_table *cfi, struct decoder *all)
{
	uint64_t length = decode_fixed(all, 4);
	bool is_dwarf64 = cfi->is_debug_frame && length == UINT32_MAX;

	length = is_dwarf64 ? decode_fixed(all, 8) : length;

	struct decoder d = *all;

	d.is_dwarf64 = is_dwarf64;
	d.c.end = pd_take(&all->c, length, 1) ? all->c.pos : d.c.pos;
	return d;
}

/* As read_entry(), but from a copy of the section once single reads have cost as much as one. */
static struct decoder entry_at(struct cfi_table *cfi, uint64_t address, uint64_t cost,
			       struct pd_buffer *bytes)
{
	uint64_t at = address + cfi->to_offset - cfi->start;

	if (cfi->size && !cfi->copy && (cfi->spent += cost) > cfi->size) {
		cfi->copy = pd_resize(NULL, (size_t)cfi->size, 1);
		if (!elf_file_read(cfi->file, cfi->start, cfi->copy, (size_t)cfi->size))
			cfi->size = 0;
	}
	if (!cfi->copy || at >= cfi->size)
		return cfi->is_debug_frame ? decoder_of(cfi, NULL, 0, address)
					   : read_entry(cfi, address, bytes);

	struct decoder rest = decoder_of(cfi, cfi->copy + at, (size_t)(cfi->size - at), address);

	return take_entry(cfi, &rest);
}

/* What a CIE has in the field with which an FDE points to its CIE. */
static uint64_t cie_id(const struct cfi_table *cfi, const struct decoder *d)
{
	return !cfi->is_debug_frame ? 0 : d->is_dwarf64 ? UINT64_MAX : UINT32_MAX;
}

static void parse_cie(const struct cfi_table *cfi, struct decoder *d, struct cie *cie)
{
	uint64_t id = decode_fixed(d, d->is_dwarf64 ? 8 : 4), version = decode_fixed(d, 1);
	const char *augmentation = pd_cstr(&d->c);
	/* Version 4 adds the sizes of an address and of a segment selector. */
	bool is_known =
	    version == 1 || version == 3 ||
	    (version == 4 && cfi->is_debug_frame && pd_u8(&d->c) == d->word_size && !pd_u8(&d->c));

	cie->common.code_alignment = decode_unsigned(d);
	cie->common.data_alignment = decode_signed(d);
	cie->common.link = version == 1 ? decode_fixed(d, 1) : decode_unsigned(d);
	cie->has_augmentation = *augmentation == 'z';

	uint64_t size = cie->has_augmentation ? decode_unsigned(d) : 0;
	struct decoder augmentation_data = *d;

	pd_take(&d->c, size, 1);
	for (const char *letter = augmentation + 1; cie->has_augmentation && *letter; letter++) {
		if (*letter == 'R')
			cie->common.encoding = pd_u8(&augmentation_data.c);
		else if (*letter == 'P')
			decode_pointer(&augmentation_data,
				       pd_u8(&augmentation_data.c) & ENCODING_FORM);
		else if (*letter == 'L')
			pd_u8(&augmentation_data.c);
	}
	cie->common.signal_frame = strchr(augmentation, 'S');
	cie->common.instructions = *d;
	cie->valid = !d->c.overrun && id == cie_id(cfi, d) && is_known &&
		     (!*augmentation || *augmentation == 'z' ||
		      (cfi->is_debug_frame && strcmp(augmentation, "S") == 0));
}

static const struct cie *cie_at(struct cfi_table *cfi, uint64_t address)
{
	struct cie *cie = pd_map_get(&cfi->cies, address);

	if (cie)
		return cie;
	cie = pd_alloc(1, sizeof(*cie));
	pd_map_set(&cfi->cies, address, cie);

	struct decoder d = entry_at(cfi, address, 0, &cie->bytes);

	parse_cie(cfi, &d, cie);
	return cie;
}

static void cie_free(void *cie)
{
	free(((struct cie *)cie)->bytes.data);
	free(cie);
}

/*
 * Parse an FDE's header, after its length, and return its CIE.  NULL if the entry is a CIE, or is
 * damaged.
 */
static const struct cie *parse_extent(struct cfi_table *cfi, struct decoder *d, uint64_t *start,
				      uint64_t *size)
{
	uint64_t here = decoder_address(d), id = decode_fixed(d, d->is_dwarf64 ? 8 : 4);
	const struct cie *cie = d->c.overrun || id == cie_id(cfi, d)
				    ? NULL
				    : cie_at(cfi, cfi->is_debug_frame ? cfi->base + id : here - id);

	if (!cie || !cie->valid)
		return NULL;
	*start = decode_pointer(d, cie->common.encoding);
	*size = decode_pointer(d, cie->common.encoding & ENCODING_FORM);
	pd_take(&d->c, cie->has_augmentation ? decode_unsigned(d) : 0, 1);
	return d->c.overrun ? NULL : cie;
}

static bool find_segment(const struct elf_file *file, uint32_t type, uint64_t holding,
			 GElf_Phdr *phdr)
{
	for (int n = 0; gelf_getphdr(file->elf, n, phdr); n++)
		if (phdr->p_type == type && (!holding || holding - phdr->p_vaddr < phdr->p_filesz))
			return true;
	return false;
}

static bool read_index(struct cfi_table *cfi)
{
	enum { FROM_HEADER_SIGNED_4 = 0x3b };
	unsigned char header[HEADER_SIZE];
	GElf_Phdr segment, load;

	if (!find_segment(cfi->file, PT_GNU_EH_FRAME, 0, &segment) ||
	    segment.p_filesz < HEADER_SIZE || segment.p_filesz > (uint64_t)cfi->file->size ||
	    !elf_file_read(cfi->file, segment.p_offset, header, sizeof(header)))
		return false;

	struct decoder d = decoder_of(cfi, header + 4, HEADER_SIZE - 4, segment.p_vaddr + 4);
	uint64_t entries = decode_pointer(&d, header[1]), count = decode_pointer(&d, header[2]);

	if (header[0] != 1 || header[3] != FROM_HEADER_SIGNED_4 || d.c.overrun || pd_left(&d.c) ||
	    count > (segment.p_filesz - HEADER_SIZE) / sizeof(struct index_entry) ||
	    !find_segment(cfi->file, PT_LOAD, entries, &load))
		return false;
	cfi->base = segment.p_vaddr;
	cfi->to_offset = load.p_offset - load.p_vaddr;

	struct index_entry *index = cfi->index.items = pd_resize(NULL, count, sizeof(*index));

	if (elf_file_read(cfi->file, segment.p_offset + HEADER_SIZE, index, count * sizeof(*index)))
		cfi->index.count = cfi->index.capacity = count;
	for (size_t n = 0; d.big_endian != PD_HOST_BIG_ENDIAN && n < cfi->index.count; n++)
		index[n] = (struct index_entry){ (int32_t)bswap_32((uint32_t)index[n].start),
						 (int32_t)bswap_32((uint32_t)index[n].entry) };
	return true;
}

static int compare_starts(const void *a, const void *b)
{
	const struct index_entry *x = a, *y = b;

	return x->start != y->start ? PD_COMPARE(x->start, y->start)
				    : PD_COMPARE(x->entry, y->entry);
}

/*
 * Index the section's bytes, whose address is cfi->base.  The linker gives the FDEs of discarded
 * code the address 0.
 */
static void make_index(struct cfi_table *cfi, const void *bytes, size_t count)
{
	for (struct decoder all = decoder_of(cfi, bytes, count, cfi->base); count <= INT32_MAX;) {
		uint64_t entry = decoder_address(&all) - cfi->base, start, size;
		struct decoder d = take_entry(cfi, &all);

		if (all.c.overrun)
			break;
		if (parse_extent(cfi, &d, &start, &size) && size &&
		    (start || !cfi->is_debug_frame) &&
		    start - cfi->base == (uint64_t)(int32_t)(start - cfi->base))
			*PD_PUSH(cfi->index) =
			    (struct index_entry){ (int32_t)(start - cfi->base), (int32_t)entry };
	}
	if (cfi->index.count)
		qsort(cfi->index.items, cfi->index.count, sizeof(*cfi->index.items),
		      compare_starts);
}

static void index_eh_frame(struct cfi_table *cfi)
{
	GElf_Shdr shdr;
	Elf_Data *data = elf_section_data(elf_file_section(cfi->file, ".eh_frame", &shdr));

	if (!data)
		return;
	cfi->base = shdr.sh_addr;
	cfi->to_offset = shdr.sh_offset - shdr.sh_addr;
	make_index(cfi, data->d_buf, data->d_size);
}

static struct cfi_table *unless_empty(struct cfi_table *cfi)
{
	if (cfi->index.count)
		return cfi;
	cfi_table_free(cfi);
	return NULL;
}

struct cfi_table *cfi_open_eh_frame(struct elf_file *file)
{
	struct cfi_table *cfi = pd_alloc(1, sizeof(*cfi));
	GElf_Shdr shdr;

	cfi->file = file;
	if (elf_file_section(file, ".eh_frame", &shdr) && shdr.sh_size <= (uint64_t)file->size) {
		cfi->start = shdr.sh_offset;
		cfi->size = shdr.sh_size;
	}
	if (file->elf && file->header.e_type != ET_REL && !read_index(cfi))
		index_eh_frame(cfi);
	return unless_empty(cfi);
}

struct cfi_table *cfi_open_debug_frame(struct elf_file *file)
{
	struct cfi_table *cfi = pd_alloc(1, sizeof(*cfi));
	GElf_Shdr shdr, text;
	Elf_Scn *scn = elf_file_section(file, ".debug_frame", &shdr);

	scn = scn ? scn : elf_file_section(file, ".zdebug_frame", &shdr);

	struct section content = section_read(file, scn);

	if (scn && shdr.sh_type != SHT_NOBITS && shdr.sh_size && !content.data)
		pd_warn("%s: .debug_frame is damaged, or packed with neither zlib nor zstd, so "
			"callers are missing",
			file->path);
	*cfi = (struct cfi_table){
		.file = file, .is_debug_frame = true, .copy = content.data, .size = content.size
	};
	/* The index holds 32-bit distances, so its base must be near the code. */
	cfi->base = cfi->start =
	    elf_file_section(file, ".text", &text) ? text.sh_addr : file->header.e_entry;
	make_index(cfi, content.data, content.size);
	return unless_empty(cfi);
}

void cfi_table_free(struct cfi_table *cfi)
{
	if (!cfi)
		return;
	free(cfi->index.items);
	pd_map_free(&cfi->cies, cie_free);
	free(cfi->copy);
	free(cfi->sizes);
	free(cfi->bytes.data);
	free(cfi);
}

static uint64_t start_of(const struct cfi_table *cfi, size_t n)
{
	return cfi->base + (uint64_t)(int64_t)cfi->index.items[n].start;
}

/* How many entries start at or below address. */
static size_t count_below(const struct cfi_table *cfi, uint64_t address)
{
	size_t low = 0;

	for (size_t count = cfi->index.count; count > 1; count -= count / 2) {
		/*
		 * A large index is mostly not in the cache, so prefetch both possible next steps.
		 */
		__builtin_prefetch(&cfi->index.items[low + count / 4]);
		__builtin_prefetch(&cfi->index.items[low + count / 2 + count / 4]);
		low += start_of(cfi, low + count / 2) <= address ? count / 2 : 0;
	}
	return low + (start_of(cfi, low) <= address);
}

static void report_damage(struct cfi_table *cfi, uint64_t entry)
{
	if (!cfi->warned && !cfi->file->lost)
		pd_warn("%s: byte %ju: an unwind entry is damaged, so its function is unknown",
			cfi->file->path, (uintmax_t)(entry + cfi->to_offset));
	cfi->warned = true;
}

struct entry {
	const struct cie *cie; /* NULL if the FDE is damaged */
	uint64_t size;
	struct decoder instructions;
};

static struct entry nth_entry(struct cfi_table *cfi, size_t n, uint64_t cost)
{
	uint64_t address = cfi->base + (uint64_t)(int64_t)cfi->index.items[n].entry, start = 0;
	struct entry e = { .instructions = entry_at(cfi, address, cost, &cfi->bytes) };

	e.cie = parse_extent(cfi, &e.instructions, &start, &e.size);
	if (e.cie && start == start_of(cfi, n))
		return e;
	report_damage(cfi, address);
	return (struct entry){ 0 };
}

static uint64_t size_of(struct cfi_table *cfi, size_t n)
{
	if (cfi->copy)
		return nth_entry(cfi, n, 0).size;
	if (!cfi->sizes)
		cfi->sizes = pd_alloc(cfi->index.count, sizeof(*cfi->sizes));
	if (cfi->sizes[n])
		return cfi->sizes[n];

	uint64_t size = nth_entry(cfi, n, EXTENT_COST).size;

	cfi->sizes[n] = size <= UINT32_MAX ? (uint32_t)size : 0;
	return size;
}

struct cfi_extent cfi_find_extent(struct cfi_table *cfi, uint64_t address)
{
	size_t below = cfi ? count_below(cfi, address) : 0;
	uint64_t last = cfi && below < cfi->index.count ? start_of(cfi, below) - 1 : UINT64_MAX;

	if (!below)
		return (struct cfi_extent){ .last = last };

	uint64_t start = start_of(cfi, below - 1), size = size_of(cfi, below - 1);

	return address - start < size
		   ? (struct cfi_extent){ start, start + MIN(size - 1, last - start), true }
		   : (struct cfi_extent){ start + size, last, false };
}

bool cfi_find_rule(struct cfi_table *cfi, uint64_t address, unsigned nr_registers,
		   struct rule_pool *rules, struct unwind_rule *rule)
{
	size_t below = cfi ? count_below(cfi, address) : 0;

	if (!below)
		return false;

	struct entry e = nth_entry(cfi, below - 1, RULE_COST);
	uint64_t start = start_of(cfi, below - 1);

	return address - start < e.size && cfi_interpret(&e.cie->common, e.instructions, start,
							 address, nr_registers, rules, rule);
}
