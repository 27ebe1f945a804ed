/* An ELF file for one piece of generated code, so that it is named like any other. */
#include "pdinject/jit/object.h"

#include <gelf.h>
#include <sha2.h>
#include <stdlib.h>

struct object {
	Elf *elf;
	struct pd_buffer names; /* of the sections and the symbol */
	size_t loaded;		/* the number of the last section that is part of the image */
	bool failed;
};

struct note {
	uint32_t name_size, id_size, type;
	char name[4];
	uint8_t id[PD_BUILD_ID_MAX];
};

/* Equal ids are taken for equal code, so this is a strong hash. */
struct pd_build_id object_build_id(const struct jit_code *code)
{
	const uint64_t place[] = { code->address, code->index };
	struct pd_build_id id = { .size = PD_BUILD_ID_MAX };
	uint8_t digest[SHA256_DIGEST_LENGTH];
	SHA2_CTX sha;

	SHA256Init(&sha);
	SHA256Update(&sha, (const uint8_t *)place, sizeof(place));
	SHA256Update(&sha, (const uint8_t *)code->name, strlen(code->name) + 1);
	SHA256Update(&sha, code->bytes, code->size);
	SHA256Final(digest, &sha);
	memcpy(id.bytes, digest, sizeof(id.bytes));
	return id;
}

static uint32_t add_name(struct object *o, const char *name)
{
	pd_put(&o->names, name, strlen(name) + 1);
	return (uint32_t)(o->names.size - strlen(name) - 1);
}

/* shdr gives its type, flags and alignment; the bytes are lent until the file is written. */
static Elf_Data *add_section(struct object *o, const char *name, GElf_Shdr shdr, const void *bytes,
			     size_t size)
{
	Elf_Scn *scn = elf_newscn(o->elf);
	Elf_Data *data = elf_newdata(scn);

	shdr.sh_name = add_name(o, name);
	if (!data || !gelf_update_shdr(scn, &shdr)) {
		o->failed = true;
		return NULL;
	}
	data->d_buf = (void *)bytes;
	data->d_size = size;
	data->d_align = shdr.sh_addralign ? shdr.sh_addralign : 1;
	o->loaded = shdr.sh_flags & SHF_ALLOC ? elf_ndxscn(scn) : o->loaded;
	return data;
}

/* The unwinding data refers to the code by distance, and expects to follow it, aligned to 8. */
static void add_image(struct object *o, const struct jit_code *code)
{
	add_section(o, ".text",
		    (GElf_Shdr){ .sh_type = SHT_PROGBITS,
				 .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
				 .sh_addralign = OBJECT_CODE_OFFSET },
		    code->bytes, code->size);
	if (code->eh_frame.pos == code->eh_frame.end)
		return;
	add_section(
	    o, ".eh_frame",
	    (GElf_Shdr){ .sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC, .sh_addralign = 8 },
	    code->eh_frame.pos, pd_left(&code->eh_frame));
	if (pd_left(&code->eh_frame_hdr))
		add_section(o, ".eh_frame_hdr",
			    (GElf_Shdr){ .sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC },
			    code->eh_frame_hdr.pos, pd_left(&code->eh_frame_hdr));
}

/* One string table, the last section, serves the symbol and the sections. */
static void add_symbol(struct object *o, const struct jit_code *code, void *room, GElf_Ehdr *header)
{
	size_t size = gelf_fsize(o->elf, ELF_T_SYM, 1, EV_CURRENT), sections = 0;
	GElf_Sym symbol = { .st_name = add_name(o, code->name),
			    .st_info = GELF_ST_INFO(STB_GLOBAL, STT_FUNC),
			    .st_shndx = 1,
			    .st_value = OBJECT_CODE_OFFSET,
			    .st_size = code->size };

	elf_getshdrnum(o->elf, &sections);
	header->e_shstrndx = (uint16_t)(sections + 1);

	Elf_Data *table = add_section(o, ".symtab",
				      (GElf_Shdr){ .sh_type = SHT_SYMTAB,
						   .sh_link = header->e_shstrndx,
						   .sh_info = 1,
						   .sh_entsize = size,
						   .sh_addralign = 8 },
				      room, 2 * size);
	Elf_Data *names = add_section(o, ".strtab", (GElf_Shdr){ .sh_type = SHT_STRTAB }, NULL, 0);

	if (!table || !names)
		return;
	table->d_type = ELF_T_SYM;
	o->failed |= !gelf_update_sym(table, 1, &symbol);
	names->d_buf = o->names.data;
	names->d_size = o->names.size;
}

/* Once libelf has placed the sections, the image is given addresses equal to its offsets. */
static bool finish(struct object *o)
{
	GElf_Phdr image = { .p_type = PT_LOAD,
			    .p_flags = PF_R | PF_X,
			    .p_align = OBJECT_CODE_OFFSET };
	GElf_Shdr shdr;

	if (o->failed || elf_update(o->elf, ELF_C_NULL) < 0)
		return false;
	for (size_t n = 1; n <= o->loaded && gelf_getshdr(elf_getscn(o->elf, n), &shdr); n++) {
		shdr.sh_addr = shdr.sh_offset;
		gelf_update_shdr(elf_getscn(o->elf, n), &shdr);
		image.p_filesz = image.p_memsz = shdr.sh_offset + shdr.sh_size;
	}
	return gelf_update_phdr(o->elf, 0, &image) && elf_update(o->elf, ELF_C_WRITE) >= 0;
}

static bool compose(struct object *o, const struct jit_code *code, const struct pd_build_id *id,
		    struct line_sections *lines)
{
	bool narrow = code->machine == EM_386 || code->machine == EM_ARM;
	struct note note = { 4, PD_BUILD_ID_MAX, NT_GNU_BUILD_ID, "GNU", { 0 } };
	const GElf_Shdr debug = { .sh_type = SHT_PROGBITS };
	Elf64_Sym symbols[2] = { 0 };
	GElf_Ehdr header;

	if (!gelf_newehdr(o->elf, narrow ? ELFCLASS32 : ELFCLASS64) || !gelf_newphdr(o->elf, 1) ||
	    !gelf_getehdr(o->elf, &header))
		return false;
	header.e_ident[EI_DATA] = code->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	header.e_type = ET_DYN;
	header.e_machine = (uint16_t)code->machine;
	header.e_version = EV_CURRENT;
	add_name(o, "");
	add_image(o, code);
	memcpy(note.id, id->bytes, sizeof(note.id));

	Elf_Data *notes =
	    add_section(o, ".note.gnu.build-id",
			(GElf_Shdr){ .sh_type = SHT_NOTE, .sh_addralign = 4 }, &note, sizeof(note));

	if (notes)
		notes->d_type = ELF_T_NHDR; /* so that libelf puts it in the file's byte order */
	if (code->nr_lines) {
		line_sections_make(lines, code, OBJECT_CODE_OFFSET, narrow ? 4 : 8);
		add_section(o, ".debug_abbrev", debug, lines->abbrev.data, lines->abbrev.size);
		add_section(o, ".debug_info", debug, lines->info.data, lines->info.size);
		add_section(o, ".debug_line", debug, lines->line.data, lines->line.size);
	}
	add_symbol(o, code, symbols, &header);
	return gelf_update_ehdr(o->elf, &header) && finish(o);
}

bool object_write(int fd, const struct jit_code *code, const struct pd_build_id *id)
{
	struct line_sections lines = { 0 };

	elf_version(EV_CURRENT);

	struct object o = { .elf = elf_begin(fd, ELF_C_WRITE, NULL) };
	bool ok = o.elf && compose(&o, code, id, &lines);

	elf_end(o.elf);
	free(o.names.data);
	line_sections_free(&lines);
	return ok;
}
