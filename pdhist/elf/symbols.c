#include "pdhist/elf/symbols.h"

#include <stdlib.h>
#include <sys/param.h>

/* Where a section's code is; of size 0 if it holds none. */
struct extent {
	uint64_t start, size;
	uint64_t base; /* what its symbols' values count from */
};

struct sections {
	struct extent *extents;
	size_t count;
	size_t descriptors; /* the number of ppc64's .opd, or 0 */
};

/* In a module, the kernel puts the code sections end to end, and leaves out those named .init*. */
static struct sections find_code_sections(const struct elf_file *file)
{
	struct sections s = { 0 };
	size_t names = 0;
	uint64_t next = 0;
	GElf_Shdr shdr;

	elf_getshdrnum(file->elf, &s.count);
	elf_getshdrstrndx(file->elf, &names);
	s.count = elf_file_has_sections(file) ? MIN(s.count, SHN_LORESERVE) : 0;
	s.extents = pd_alloc(s.count, sizeof(*s.extents));
	for (size_t n = 1; n < s.count && gelf_getshdr(elf_getscn(file->elf, n), &shdr); n++) {
		const char *name = elf_strptr(file->elf, names, shdr.sh_name);

		if (name && file->header.e_machine == EM_PPC64 && strcmp(name, ".opd") == 0)
			s.descriptors = n;
		if (!(shdr.sh_flags & SHF_EXECINSTR))
			continue;
		if (file->header.e_type != ET_REL) {
			s.extents[n] =
			    (struct extent){ .start = shdr.sh_addr, .size = shdr.sh_size };
		} else if (name && strncmp(name, ".init", 5) != 0) {
			next += shdr.sh_addralign ? -next % shdr.sh_addralign : 0;
			s.extents[n] =
			    (struct extent){ .start = next, .size = shdr.sh_size, .base = next };
			next += shdr.sh_size;
		}
	}
	return s;
}

/* On big-endian ppc64, a function's symbol is that of a descriptor that points to the code. */
static uint64_t described_entry(const struct elf_file *file, const GElf_Sym *sym)
{
	Elf_Scn *scn = elf_getscn(file->elf, sym->st_shndx);
	Elf_Data *data = elf_section_data(scn);
	GElf_Shdr shdr;

	if (!data || !gelf_getshdr(scn, &shdr) || data->d_size < 8 ||
	    sym->st_value - shdr.sh_addr > data->d_size - 8)
		return 0;
	return elf_file_load(file, (unsigned char *)data->d_buf + (sym->st_value - shdr.sh_addr),
			     8);
}

/* ARM's and RISC-V's mapping symbols, such as $t, and the assembler's own labels. */
static bool is_marker(const char *name)
{
	return (name[0] == '$' && name[1] && strchr("adtx", name[1]) &&
		(!name[2] || name[2] == '.' || name[1] == 'x')) ||
	       (name[0] == '.' && name[1] == 'L');
}

/* With no sections to go by, a symbol is code if its segment is. */
static struct extent code_extent_of(const struct elf_file *file, const struct sections *s,
				    const GElf_Sym *sym)
{
	GElf_Phdr phdr;

	if (s->count)
		return sym->st_shndx < s->count ? s->extents[sym->st_shndx] : (struct extent){ 0 };
	for (int n = 0; sym->st_shndx < SHN_LORESERVE && gelf_getphdr(file->elf, n, &phdr); n++)
		if (phdr.p_type == PT_LOAD && phdr.p_flags & PF_X &&
		    sym->st_value - phdr.p_vaddr < phdr.p_filesz)
			return (struct extent){ .start = phdr.p_vaddr, .size = phdr.p_filesz };
	return (struct extent){ 0 };
}

static void add_symbol(struct symtab *tab, const struct elf_file *file, const struct sections *s,
		       const GElf_Sym *sym, const char *name, bool obsolete)
{
	int type = GELF_ST_TYPE(sym->st_info), binding = GELF_ST_BIND(sym->st_info);
	enum symbol_rank rank = obsolete	       ? SYMBOL_OBSOLETE
				: binding == STB_WEAK  ? SYMBOL_WEAK
				: binding == STB_LOCAL ? SYMBOL_LOCAL
						       : SYMBOL_GLOBAL;
	const struct extent extent = code_extent_of(file, s, sym);
	uint64_t address = extent.base + sym->st_value;

	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE && type != STT_OBJECT)
		return;
	if (file->header.e_machine == EM_ARM && type != STT_NOTYPE)
		address &= ~UINT64_C(1); /* the low bit marks Thumb code */
	if (sym->st_shndx == s->descriptors && (address = described_entry(file, sym)))
		symtab_add(tab, name, address, sym->st_size, address + 1, rank);
	else if (address - extent.start < extent.size && (sym->st_size || !is_marker(name)))
		symtab_add(tab, name, address, sym->st_size, extent.start + extent.size, rank);
}

/* A walk over all the symbol tables of a file.  Set the first two fields, and zero the rest. */
struct symbol_walk {
	const struct elf_file *file;
	struct binary *owner; /* keeps the names; if it is NULL, they last only for their table */

	Elf_Scn *scn;
	struct elf_symbol_table table;
	bool is_dynamic;
	int next; /* within the table */

	GElf_Sym sym;
	const char *name; /* of sym; "" if it has none */
};

static bool find_next_table(struct symbol_walk *w)
{
	const struct elf_file *file = w->file;
	GElf_Shdr shdr;

	if (file->elf && !elf_file_has_sections(file) && !w->is_dynamic) {
		w->table = elf_dynamic_symbols(file);
		return w->is_dynamic = true;
	}
	while (file->elf && (w->scn = elf_nextscn(file->elf, w->scn))) {
		if (!gelf_getshdr(w->scn, &shdr) ||
		    (shdr.sh_type != SHT_SYMTAB && shdr.sh_type != SHT_DYNSYM))
			continue;
		w->is_dynamic = shdr.sh_type == SHT_DYNSYM;
		w->table.symbols = elf_section_data(w->scn);
		w->table.names = section_read(file, elf_getscn(file->elf, shdr.sh_link));
		if (w->is_dynamic)
			w->table.versions =
			    elf_section_data(elf_file_section(file, ".gnu.version", NULL));
		return true;
	}
	return false;
}

/* The names are cut at their last NUL, so that each of them has an end. */
static bool begin_next_table(struct symbol_walk *w)
{
	struct section *names = &w->table.names;

	if (!w->owner)
		free(names->data);
	w->table = (struct elf_symbol_table){ 0 };
	w->next = 0;
	if (!find_next_table(w))
		return false;

	const unsigned char *last = names->data ? memrchr(names->data, 0, names->size) : NULL;

	names->size = last ? (size_t)(last - names->data) : 0;
	if (w->owner)
		*PD_PUSH(w->owner->names) = (char *)names->data;
	return true;
}

/* False at the end, which a walk with no owner must reach. */
static bool next_symbol(struct symbol_walk *w)
{
	const struct section *names = &w->table.names;

	while (!names->size || !gelf_getsym(w->table.symbols, w->next++, &w->sym))
		if (!begin_next_table(w))
			return false;
	w->name = w->sym.st_name < names->size ? (char *)names->data + w->sym.st_name : "";
	return true;
}

static bool is_obsolete(const struct symbol_walk *w)
{
	enum { VERSION_HIDDEN = 0x8000 };
	GElf_Versym version;

	return w->table.versions && gelf_getversym(w->table.versions, w->next - 1, &version) &&
	       version & VERSION_HIDDEN;
}

/* Each source file's local symbols follow a symbol that names it. */
void elf_symbols_add(struct binary *b, const struct elf_file *file)
{
	struct sections s = file->elf ? find_code_sections(file) : (struct sections){ 0 };
	struct symtab *tab = &b->symtab;
	const char *source = "";

	for (struct symbol_walk w = { .file = file, .owner = b }; next_symbol(&w);) {
		size_t before = tab->symbols.count;

		if (w.next == 1) { /* a table begins */
			source = "";
			symtab_reserve(tab, w.table.symbols->d_size / sizeof(Elf64_Sym));
			if (w.is_dynamic && file == &b->code)
				b->dynamic_names =
				    pd_cursor_of(w.table.names.data, w.table.names.size);
		}
		if (GELF_ST_TYPE(w.sym.st_info) == STT_FILE)
			source = w.name;
		else if (w.sym.st_name && w.sym.st_name < w.table.names.size && w.sym.st_shndx)
			add_symbol(tab, file, &s, &w.sym, w.name, is_obsolete(&w));
		if (tab->symbols.count > before && GELF_ST_BIND(w.sym.st_info) == STB_LOCAL &&
		    *source)
			symtab_set_file(tab, source);
	}
	free(s.extents);
}

void elf_symbols_add_variables(struct binary *b, const struct elf_file *file)
{
	for (struct symbol_walk w = { .file = file, .owner = b }; next_symbol(&w);) {
		bool is_global = GELF_ST_BIND(w.sym.st_info) == STB_GLOBAL;

		if (GELF_ST_TYPE(w.sym.st_info) == STT_OBJECT && w.sym.st_size &&
		    w.sym.st_shndx != SHN_UNDEF && *w.name)
			symtab_add(&b->variables, w.name, w.sym.st_value, w.sym.st_size, 0,
				   is_global ? SYMBOL_GLOBAL : SYMBOL_LOCAL);
	}
}

uint64_t elf_symbol_value(const struct elf_file *file, const char *name)
{
	uint64_t value = 0;

	for (struct symbol_walk w = { .file = file }; next_symbol(&w);)
		if (!value && strcmp(w.name, name) == 0)
			value = w.sym.st_value;
	return value;
}
