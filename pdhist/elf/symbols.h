/* The symbols of an ELF file. */
#pragma once

#include "pdhist/elf/binary.h"
#include "pdhist/elf/section.h"

/*
 * Add the code symbols to b, from .symtab and .dynsym, or else from the dynamic segment.  A kernel
 * module's symbols count from the start of its code, as the kernel lays that out.
 */
void elf_symbols_add(struct binary *b, const struct elf_file *file);

void elf_symbols_add_variables(struct binary *b, const struct elf_file *file); /* to b->variables */

/* The value of the symbol of that name, of any type; or 0. */
uint64_t elf_symbol_value(const struct elf_file *file, const char *name);

/* Add a symbol NAME@plt for each PLT stub in b's code.  Call it after elf_symbols_add(). */
void elf_symbols_add_plt(struct binary *b);

struct elf_symbol_table {	      /* all zero if there is none */
	Elf_Data *symbols, *versions; /* lent until the file is suspended; versions may be NULL */
	struct section names;	      /* for the caller to free */
};

/* The dynamic symbols as the loader finds them, for a file that has no section headers. */
struct elf_symbol_table elf_dynamic_symbols(const struct elf_file *file);

/* The value of an entry of the dynamic section; 0 if there is none, or if dynamic is NULL. */
uint64_t elf_dynamic_value(Elf_Data *dynamic, int64_t tag);
