/* PLT stubs have no symbols.  Each is decoded to find its GOT slot, whose relocation names it. */
#include <endian.h>
#include <stdlib.h>
#include <sys/param.h>

#include "pdhist/elf/symbols.h"

enum { RISCV_IRELATIVE = 58 }; /* in <elf.h> only from glibc 2.32 */

struct slot {
	uint64_t address;
	const char *name;  /* NULL for an indirect function */
	uint64_t resolver; /* of an indirect function, which takes its name */
};

struct stubs {
	struct binary *binary;
	PD_ARRAY(struct slot) slots;
	uint64_t got; /* what i386 keeps in %ebx */
	uint64_t first_slot, slots_end;
};

/*
 * A decoded stub: its GOT slot and its size, which is 0 if the code is no stub.  A decoder may read
 * 8 bytes without a check.
 */
struct stub {
	uint64_t slot;
	size_t size;
};

static uint32_t load_le32(const unsigned char *p)
{
	return le32toh(pd_load32(p));
}

static struct stub decode_x86(const struct stubs *s, const unsigned char *code, size_t left,
			      uint64_t address)
{
	size_t at = memcmp(code, "\xf3\x0f\x1e", 3) == 0 ? 4 : 0; /* endbr */

	at += code[at] == 0xf2; /* bnd */
	if (at + 6 > left || code[at] != 0xff || (code[at + 1] != 0x25 && code[at + 1] != 0xa3))
		return (struct stub){ 0 };

	uint64_t operand = (uint64_t)(int64_t)(int32_t)load_le32(code + at + 2);
	/* In .plt.got, a plain jump is padded to 8 bytes with a no-op. */
	size_t size = at < 4 && (code[7] == 0x90) && code[at + 6] != 0x68 ? 8 : 16;

	if (s->binary->code.header.e_machine == EM_X86_64)
		return (struct stub){ address + at + 6 + operand, size };
	return (struct stub){ (uint32_t)(operand + (code[at + 1] == 0xa3 ? s->got : 0)), size };
}

static struct stub decode_arm64(const struct stubs *s, const unsigned char *code, size_t left,
				uint64_t address)
{
	size_t at = load_le32(code) == 0xd503245f && left >= 12 ? 4 : 0; /* bti c */
	uint32_t adrp = load_le32(code + at), ldr = load_le32(code + at + 4);
	int64_t pages = (int32_t)((adrp >> 5 & 0x7ffff) << 13 | (adrp >> 29 & 3) << 11) / 2048;

	(void)s;
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return (struct stub){ 0 };
	return (struct stub){ ((address + at) & ~UINT64_C(4095)) + (uint64_t)pages * 4096 +
				  UINT64_C(8) * (ldr >> 10 & 4095),
			      at ? 24 : 16 };
}

static struct stub decode_arm(const struct stubs *s, const unsigned char *code, size_t left,
			      uint64_t address)
{
	(void)s;
	if (left < 12 || load_le32(code) >> 8 != 0xe28fc6 || load_le32(code + 4) >> 8 != 0xe28cca)
		return (struct stub){ 0 };
	return (struct stub){ address + 8 + ((uint64_t)code[0] << 20) + ((uint64_t)code[4] << 12) +
				  (load_le32(code + 8) & 4095),
			      12 };
}

static struct stub decode_s390(const struct stubs *s, const unsigned char *code, size_t left,
			       uint64_t address)
{
	(void)s, (void)left;
	if (code[0] != 0xc0 || code[1] != 0x10) /* larl %r1 */
		return (struct stub){ 0 };
	return (struct stub){
		address + 2 * (uint64_t)(int64_t)(int32_t)be32toh(pd_load32(code + 2)), 32
	};
}

static struct stub decode_riscv(const struct stubs *s, const unsigned char *code, size_t left,
				uint64_t address)
{
	(void)s, (void)left;
	if ((load_le32(code) & 0xfff) != 0xe17) /* auipc t3 */
		return (struct stub){ 0 };
	return (struct stub){ address + (uint64_t)((int64_t)(int32_t)(load_le32(code) & ~4095U) +
						   (int32_t)(load_le32(code + 4) & 0xfff00000) /
						       (1 << 20)),
			      16 };
}

static const struct machine_stubs {
	int machine;
	uint32_t alignment;
	uint32_t indirect; /* the type of an indirect function's relocation */
	struct stub (*decode)(const struct stubs *s, const unsigned char *code, size_t left,
			      uint64_t address);
} machines[] = {
	{ EM_X86_64, 8, R_X86_64_IRELATIVE, decode_x86 },
	{ EM_386, 8, R_386_IRELATIVE, decode_x86 },
	{ EM_AARCH64, 4, R_AARCH64_IRELATIVE, decode_arm64 },
	{ EM_ARM, 4, R_ARM_IRELATIVE, decode_arm },
	{ EM_S390, 32, R_390_IRELATIVE, decode_s390 },
	{ EM_RISCV, 16, RISCV_IRELATIVE, decode_riscv },
};

static bool get_relocation(Elf_Data *data, int n, GElf_Rela *rela)
{
	GElf_Rel rel;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, n, rela);
	if (!gelf_getrel(data, n, &rel))
		return false;
	*rela = (GElf_Rela){ .r_offset = rel.r_offset, .r_info = rel.r_info };
	return true;
}

static void add_slots(struct stubs *s, Elf_Data *data, size_t table, uint32_t indirect)
{
	Elf *elf = s->binary->code.elf;
	Elf_Data *symbols = elf_section_data(elf_getscn(elf, table));
	const struct pd_cursor *names = &s->binary->dynamic_names;
	GElf_Rela rela;
	GElf_Sym sym;

	for (int n = 0; data && get_relocation(data, n, &rela); n++) {
		struct slot slot = { .address = rela.r_offset };

		if (slot.address < s->first_slot || slot.address >= s->slots_end)
			continue;
		if (GELF_R_TYPE(rela.r_info) == indirect)
			slot.resolver = (uint64_t)rela.r_addend;
		else if (GELF_R_SYM(rela.r_info) && symbols &&
			 gelf_getsym(symbols, (int)GELF_R_SYM(rela.r_info), &sym) &&
			 GELF_ST_TYPE(sym.st_info) != STT_OBJECT && sym.st_name < pd_left(names))
			slot.name = (const char *)names->pos + sym.st_name;
		if (slot.name || slot.resolver)
			*PD_PUSH(s->slots) = slot;
	}
}

static int compare_slots(const void *a, const void *b)
{
	return PD_COMPARE(((const struct slot *)a)->address, ((const struct slot *)b)->address);
}

static const char *slot_name(const struct stubs *s, uint64_t address)
{
	const struct slot *slot = bsearch(&(struct slot){ .address = address }, s->slots.items,
					  s->slots.count, sizeof(*slot), compare_slots);
	const struct symtab *tab = &s->binary->symtab;
	const struct symbol *best = NULL;

	for (size_t n = 0; slot && !slot->name && n < tab->symbols.count; n++)
		if (tab->symbols.items[n].start == slot->resolver &&
		    (!best || symbol_is_better(&tab->symbols.items[n], best)))
			best = &tab->symbols.items[n];
	return best ? best->name : slot ? slot->name : NULL;
}

static char *stub_name(const char *target)
{
	static const char suffix[] = "@plt";
	size_t length = (size_t)(strchrnul(target, '@') - target);
	char *name = pd_resize(NULL, length + sizeof(suffix), 1);

	memcpy(mempcpy(name, target, length), suffix, sizeof(suffix));
	return name;
}

static void add_section(struct stubs *s, const struct machine_stubs *machine, const char *section)
{
	struct binary *b = s->binary;
	GElf_Shdr shdr;
	Elf_Data *data = elf_section_data(elf_file_section(&b->code, section, &shdr));

	for (size_t at = 0; data && at + 8 <= data->d_size;) {
		struct stub stub = machine->decode(s, (unsigned char *)data->d_buf + at,
						   data->d_size - at, shdr.sh_addr + at);
		const char *name = stub.size ? slot_name(s, stub.slot) : NULL;

		if (name) {
			*PD_PUSH(b->names) = stub_name(name);
			symtab_add(&b->symtab, b->names.items[b->names.count - 1],
				   shdr.sh_addr + at, stub.size, 0, SYMBOL_LOCAL);
		}
		at += name ? stub.size : machine->alignment;
	}
}

/*
 * Skip the relative relocations, which come first and name nothing.  A large library has megabytes
 * of them.
 */
static Elf_Data *read_relocations(const struct elf_file *file, const GElf_Shdr *shdr)
{
	Elf_Data *dynamic = elf_section_data(elf_file_section(file, ".dynamic", NULL));
	bool addends = shdr->sh_type == SHT_RELA;
	Elf_Type type = addends ? ELF_T_RELA : ELF_T_REL;
	uint64_t skip = shdr->sh_addr == elf_dynamic_value(dynamic, addends ? DT_RELA : DT_REL)
			    ? elf_dynamic_value(dynamic, addends ? DT_RELACOUNT : DT_RELCOUNT) *
				  gelf_fsize(file->elf, type, 1, EV_CURRENT)
			    : 0;

	return skip < shdr->sh_size
		   ? elf_file_chunk(file, shdr->sh_offset + skip, shdr->sh_size - skip, type)
		   : NULL;
}

static void find_slots(struct stubs *s)
{
	static const char *const tables[] = { ".got", ".got.plt" };
	GElf_Shdr shdr;

	s->first_slot = UINT64_MAX;
	for (size_t n = 0; n < PD_COUNT(tables); n++) {
		if (!elf_file_section(&s->binary->code, tables[n], &shdr))
			continue;
		s->got = shdr.sh_addr;
		s->first_slot = MIN(s->first_slot, shdr.sh_addr);
		s->slots_end = MAX(s->slots_end, shdr.sh_addr + shdr.sh_size);
	}
}

void elf_symbols_add_plt(struct binary *b)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	const struct machine_stubs *machine = machines;
	struct stubs s = { .binary = b };
	GElf_Shdr shdr;

	while (machine->machine != b->code.header.e_machine)
		if (++machine == machines + PD_COUNT(machines))
			return;
	find_slots(&s);
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(b->code.elf, scn));)
		if (gelf_getshdr(scn, &shdr) && shdr.sh_flags & SHF_ALLOC &&
		    (shdr.sh_type == SHT_RELA || shdr.sh_type == SHT_REL))
			add_slots(&s, read_relocations(&b->code, &shdr), shdr.sh_link,
				  machine->indirect);
	if (!s.slots.count)
		return;
	qsort(s.slots.items, s.slots.count, sizeof(*s.slots.items), compare_slots);
	for (size_t n = 0; n < PD_COUNT(sections); n++)
		add_section(&s, machine, sections[n]);
	free(s.slots.items);
}
