/*
 * A handle is opened on an ELF file in memory that has only headers and section names.  Its data
 * descriptors are then pointed at our sections.  So handles can share bytes, as the units of a .dwp
 * file do.
 */
#include "pdhist/dwarf/sections.h"

#include <endian.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/message.h"

static const char *const section_names[NR_SECTIONS] = {
	[SECTION_INFO] = "debug_info",	       [SECTION_ABBREV] = "debug_abbrev",
	[SECTION_STR] = "debug_str",	       [SECTION_STR_OFFSETS] = "debug_str_offsets",
	[SECTION_LINE] = "debug_line",	       [SECTION_LINE_STR] = "debug_line_str",
	[SECTION_ADDR] = "debug_addr",	       [SECTION_RANGES] = "debug_ranges",
	[SECTION_RNGLISTS] = "debug_rnglists", [SECTION_FRAME] = "debug_frame",
	[SECTION_CU_INDEX] = "debug_cu_index",
};

/* NR_SECTIONS if it is none. */
static unsigned section_named(const char *name, bool split)
{
	if (!name || *name++ != '.')
		return NR_SECTIONS;
	name += *name == 'z';
	for (unsigned which = 0; which < NR_SECTIONS; which++) {
		size_t size = strlen(section_names[which]);

		if (strncmp(name, section_names[which], size) == 0 &&
		    strcmp(name + size, split && which != SECTION_CU_INDEX ? ".dwo" : "") == 0)
			return which;
	}
	return NR_SECTIONS;
}

struct scan {
	struct job job;
	struct dwarf_sections *sections;
	const struct dwarf_hits *hits;
	enum dwarf_section which;
	bool ok;
};

static void run_scan(void *context)
{
	struct scan *s = context;

	s->ok = dwarf_lazy_scan(s->sections, s->which, s->hits);
}

/* False if the section is to be read whole. */
static bool begin_scan(struct scan *s, struct elf_file *file, Elf_Scn *scn, size_t least)
{
	bool is_lazy =
	    s->which == SECTION_INFO || s->which == SECTION_STR || s->which == SECTION_LINE;
	struct lazy_section *lazy = is_lazy ? lazy_section_open(file, scn, least) : NULL;

	if (!lazy)
		return false;
	s->sections->lazy[s->which] = lazy;
	s->sections->of[s->which] = lazy_section_bytes(lazy);
	job_start(&s->job, run_scan, s);
	return true;
}

static void free_section(struct dwarf_sections *sections, unsigned which)
{
	if (!sections->lazy[which])
		free(sections->of[which].data);
	lazy_section_free(sections->lazy[which]);
	sections->lazy[which] = NULL;
	sections->of[which] = (struct section){ 0 };
}

static void end_scan(struct scan *s)
{
	job_finish(&s->job);
	if (!s->ok)
		free_section(s->sections, s->which);
}

static struct dwarf_sections read_sections(struct elf_file *file, unsigned wanted, bool split,
					   size_t least, const struct dwarf_hits *hits)
{
	struct dwarf_sections sections = { .header = file->header };
	Elf_Scn *found[NR_SECTIONS + 1] = { 0 };
	struct section_reader readers[NR_SECTIONS];
	struct scan scans[NR_SECTIONS];
	const char *damaged = NULL;
	size_t names = 0;
	GElf_Shdr shdr;

	/*
	 * The last section of a name is used: in a .dwo file, each type has a .debug_info before
	 * the unit's.
	 */
	elf_getshdrstrndx(file->elf, &names);
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));)
		if (gelf_getshdr(scn, &shdr) && shdr.sh_type != SHT_NOBITS && shdr.sh_size)
			found[section_named(elf_strptr(file->elf, names, shdr.sh_name), split)] =
			    scn;
	for (unsigned which = 0; which < NR_SECTIONS; which++) {
		scans[which] = (struct scan){ .sections = &sections, .which = which, .hits = hits };
		if (wanted >> which & 1 && found[which] &&
		    !begin_scan(&scans[which], file, found[which], least))
			section_begin(&readers[which], file, found[which]);
	}
	for (unsigned which = 0; which < NR_SECTIONS; which++) {
		if (!(wanted >> which & 1) || !found[which])
			continue;
		if (sections.lazy[which])
			end_scan(&scans[which]);
		else
			sections.of[which] = section_end(&readers[which]);
		damaged = damaged || sections.of[which].data ? damaged : section_names[which];
	}
	if (!elf_file_suspend(file))
		dwarf_sections_free(&sections);
	else if (damaged)
		pd_warn("%s: .%s is damaged, or packed with neither zlib nor zstd, so lines or "
			"inlined frames are missing",
			file->path, damaged);
	return sections;
}

struct dwarf_sections dwarf_sections_read(struct elf_file *file, unsigned wanted, bool split)
{
	return read_sections(file, wanted, split, SIZE_MAX, NULL);
}

struct dwarf_sections dwarf_sections_scan(struct elf_file *file, unsigned wanted, size_t least,
					  const struct dwarf_hits *hits)
{
	return read_sections(file, wanted, false, least, hits);
}

void dwarf_sections_free(struct dwarf_sections *sections)
{
	for (unsigned which = 0; which < NR_SECTIONS; which++)
		free_section(sections, which);
	*sections = (struct dwarf_sections){ 0 };
}

uint64_t dwarf_sections_number(const struct dwarf_sections *sections, struct pd_cursor *c,
			       size_t size)
{
	const unsigned char *bytes = pd_take(c, 1, size);

	return bytes ? elf_file_load(&(struct elf_file){ .header = sections->header }, bytes, size)
		     : 0;
}

static void put_number(struct pd_buffer *b, const GElf_Ehdr *like, uint64_t value, size_t size)
{
	bool big = like->e_ident[EI_DATA] == ELFDATA2MSB;
	uint64_t ordered = big ? htobe64(value) : htole64(value);

	pd_put(b, (const char *)&ordered + (big ? 8 - size : 0), size);
}

static size_t word_size(const GElf_Ehdr *like)
{
	return like->e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

static void put_section_header(struct pd_buffer *b, const GElf_Ehdr *like, size_t name,
			       uint32_t type, size_t offset, size_t size)
{
	size_t word = word_size(like);

	put_number(b, like, name, 4);
	put_number(b, like, type, 4);
	pd_put_zeros(b, 2 * word); /* flags and address */
	put_number(b, like, offset, word);
	put_number(b, like, size, word);
	pd_put_zeros(b, 8 + 2 * word); /* link, info, alignment and entry size */
}

/* Section 0 is the null section, and 1 has the names.  The others get one byte for now. */
static struct pd_buffer make_headers(const GElf_Ehdr *like, const unsigned *present, size_t count)
{
	size_t word = word_size(like), name = 1;
	size_t ehdr_size = word == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	size_t shdr_size = word == 8 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	const size_t sizes[] = { ehdr_size, 0, 0, shdr_size, count + 2, 1 };
	struct pd_buffer b = { 0 }, names = { 0 };

	pd_put(&b, like->e_ident, EI_NIDENT);
	put_number(&b, like, ET_DYN, 2);
	put_number(&b, like, like->e_machine, 2);
	put_number(&b, like, EV_CURRENT, 4);
	pd_put_zeros(&b, 2 * word); /* the entry and the program headers */
	put_number(&b, like, ehdr_size, word);
	put_number(&b, like, like->e_flags, 4);
	for (size_t n = 0; n < PD_COUNT(sizes); n++)
		put_number(&b, like, sizes[n], 2);
	pd_put_zeros(&names, 1);
	for (size_t n = 0; n < count; n++) {
		pd_put(&names, ".", 1);
		pd_put(&names, section_names[present[n]], strlen(section_names[present[n]]) + 1);
	}
	pd_put_zeros(&b, shdr_size);
	put_section_header(&b, like, 0, SHT_STRTAB, ehdr_size + (count + 2) * shdr_size,
			   names.size);
	for (size_t n = 0; n < count; n++) {
		put_section_header(&b, like, name, SHT_PROGBITS, 0, 1);
		name += strlen(section_names[present[n]]) + 2;
	}
	pd_put(&b, names.data, names.size);
	free(names.data);
	return b;
}

/* libdw before 0.189 does not check that a section's last string is terminated. */
static size_t safe_size(unsigned which, const struct section *s)
{
	if (which != SECTION_STR && which != SECTION_LINE_STR)
		return s->size;

	const unsigned char *last = memrchr(s->data, 0, s->size);

	return last ? (size_t)(last - s->data) + 1 : 0;
}

struct dwarf_handle dwarf_handle_open(const struct dwarf_sections *sections)
{
	unsigned present[NR_SECTIONS];
	size_t count = 0;

	for (unsigned which = 0; which < SECTION_CU_INDEX; which++)
		if (sections->of[which].size)
			present[count++] = which;
	if (!count)
		return (struct dwarf_handle){ 0 };
	present[count++] = SECTION_FRAME; /* libdw refuses strings alone, as dwz may leave them */

	struct pd_buffer headers = make_headers(&sections->header, present, count);
	struct dwarf_handle handle = { .elf = elf_memory((char *)headers.data, headers.size),
				       .headers = headers.data };

	for (size_t n = 0; n < count; n++) {
		const struct section *s = &sections->of[present[n]];
		Elf_Data *data = elf_getdata(elf_getscn(handle.elf, n + 2), NULL);

		if (data && s->size) {
			data->d_buf = s->data;
			data->d_size = safe_size(present[n], s);
		}
	}
	handle.dwarf = handle.elf ? dwarf_begin_elf(handle.elf, DWARF_C_READ, NULL) : NULL;
	if (!handle.dwarf)
		dwarf_handle_close(&handle);
	return handle;
}

void dwarf_handle_close(struct dwarf_handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->elf);
	free(handle->headers);
	*handle = (struct dwarf_handle){ 0 };
}
