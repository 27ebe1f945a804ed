#include "pdhist/symbol/variables.h"

#include "pdhist/symbol/locate.h"

static void add_table(struct binary *b, Elf *elf, Elf_Scn *section, size_t strings)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;

	for (int n = 0; data && gelf_getsym(data, n, &symbol); n++) {
		const char *name = elf_strptr(elf, strings, symbol.st_name);

		if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_size ||
		    symbol.st_shndx == SHN_UNDEF || !name || !*name)
			continue;
		name = *PD_PUSH(b->names) = pd_strdup(name);
		symtab_add(&b->variables, name, symbol.st_value, symbol.st_size, 0,
			   GELF_ST_BIND(symbol.st_info) == STB_GLOBAL ? SYMBOL_GLOBAL
								      : SYMBOL_LOCAL);
	}
}

static void add_file(struct binary *b, struct elf_file *file)
{
	size_t before = b->variables.symbols.count;
	GElf_Shdr about;

	if (!elf_file_wake(file))
		return;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &about) &&
		    (about.sh_type == SHT_SYMTAB || about.sh_type == SHT_DYNSYM))
			add_table(b, file->elf, section, about.sh_link);
	if (!elf_file_rest(file, NULL))
		b->variables.symbols.count = before;
}

const char *variables_find(struct resolver *r, const struct map *map, uint64_t address)
{
	struct binary *b = resolver_binary(r, map->dso);

	if (!b->segments.count)
		return NULL;
	if (!b->variables_sought) {
		b->variables_sought = true;
		if (b->code.path)
			locate_debug_file(r, map->dso, b);
		add_file(b, &b->code);
		add_file(b, &b->debug);
		symtab_finish(&b->variables);
	}

	const struct segment *code = b->segments.items;
	const struct symbol *symbol =
	    symtab_find(&b->variables, address + map->delta - code->offset + code->address);

	return symbol ? symbol->name : NULL;
}
