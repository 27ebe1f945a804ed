#include "pdhist/symbol/elf_symbols.h"

static bool names_code(const GElf_Sym *sym)
{
	int type = GELF_ST_TYPE(sym->st_info);

	return sym->st_name && sym->st_shndx != SHN_UNDEF && sym->st_shndx < SHN_LORESERVE &&
	       (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE ||
		type == STT_OBJECT);
}

static enum symbol_rank rank_of(const GElf_Sym *sym)
{
	int binding = GELF_ST_BIND(sym->st_info);

	return binding == STB_WEAK    ? SYMBOL_WEAK
	       : binding == STB_LOCAL ? SYMBOL_LOCAL
				      : SYMBOL_GLOBAL;
}

static void add_table(struct symtab *tab, Elf *elf, Elf_Scn *scn, size_t names)
{
	Elf_Data *data = elf_getdata(scn, NULL);
	GElf_Shdr home = { 0 };
	size_t home_index = SHN_UNDEF;
	GElf_Sym sym;

	for (int n = 0; data && gelf_getsym(data, n, &sym); n++) {
		if (!names_code(&sym))
			continue;
		if (sym.st_shndx != home_index &&
		    !gelf_getshdr(elf_getscn(elf, sym.st_shndx), &home))
			continue;
		home_index = sym.st_shndx;

		const char *name =
		    home.sh_flags & SHF_EXECINSTR ? elf_strptr(elf, names, sym.st_name) : NULL;

		if (name && *name && sym.st_value - home.sh_addr < home.sh_size)
			symtab_add(tab, name, sym.st_value, sym.st_size,
				   home.sh_addr + home.sh_size, rank_of(&sym));
	}
}

void elf_symbols_add(struct symtab *tab, Elf *elf)
{
	GElf_Shdr shdr;

	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));)
		if (gelf_getshdr(scn, &shdr) &&
		    (shdr.sh_type == SHT_SYMTAB || shdr.sh_type == SHT_DYNSYM))
			add_table(tab, elf, scn, shdr.sh_link);
}
