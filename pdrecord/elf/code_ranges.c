#include "pdrecord/elf/code_ranges.h"

#include <stdlib.h>

enum { PCREL_SDATA4 = 0x1b }; /* how every compiler for these machines encodes an FDE's address */

/* The encoding is the last of a CIE's augmentation data. */
static bool has_usual_encoding(struct pd_cursor cie)
{
	pd_take(&cie, 9, 1); /* the length, id and version */

	const char *augmentation = pd_cstr(&cie);

	for (int n = 0; n < 3; n++) /* two alignments, and the return address's column */
		pd_varint(&cie);

	uint64_t size = pd_varint(&cie);
	const unsigned char *data = pd_take(&cie, size, 1);

	return !cie.overrun && *augmentation == 'z' && strchr(augmentation, 'R') && size &&
	       data[size - 1] == PCREL_SDATA4;
}

static int compare_starts(const void *left, const void *right)
{
	return PD_COMPARE(((const struct code_range *)left)->start,
			  ((const struct code_range *)right)->start);
}

static void load_unwind_table(struct binary *b)
{
	Elf_Scn *section = binary_section(b->elf, ".eh_frame");
	const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	GElf_Shdr header;

	*PD_PUSH(b->unwound) = (struct code_range){ 0 };
	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return;

	const unsigned char *first = data->d_buf;
	struct pd_cursor all = pd_cursor_of(first, data->d_size);

	for (uint32_t size; (size = pd_u32(&all)) && pd_take(&all, size, 1);) {
		struct pd_cursor entry = pd_cursor_of(all.pos - size, size);
		size_t place = (size_t)(entry.pos - first), to_cie = pd_u32(&entry);
		uint64_t start = header.sh_addr + place + 4 + (uint64_t)(int32_t)pd_u32(&entry);
		uint64_t length = pd_u32(&entry), lsda_size = pd_varint(&entry);

		if (!entry.overrun && to_cie && to_cie <= place &&
		    has_usual_encoding(pd_cursor_of(first + place - to_cie, to_cie)))
			*PD_PUSH(b->unwound) =
			    (struct code_range){ start, length, NULL, lsda_size, true };
	}
	qsort(b->unwound.items, b->unwound.count, sizeof(struct code_range), compare_starts);
}

static struct code_range unwound_at(struct binary *b, uint64_t address)
{
	size_t low = 0;

	if (!b->unwound.count)
		load_unwind_table(b);
	for (size_t end = b->unwound.count; end - low > 1;) {
		size_t middle = low + (end - low) / 2;

		*(b->unwound.items[middle].start <= address ? &low : &end) = middle;
	}
	return b->unwound
	    .items[address - b->unwound.items[low].start < b->unwound.items[low].size ? low : 0];
}

struct code_range code_range_at(struct binary *b, uint64_t address)
{
	struct code_range range = unwound_at(b, address);
	const struct function *f = binary_function_at(b, address);

	if (!f)
		return range;
	return (struct code_range){ f->address, f->size, f, range.has_landing_pads,
				    range.size &&
					range.start + range.size >= f->address + f->size };
}
