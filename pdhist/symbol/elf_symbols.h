/* The code symbols of an ELF file. */
#ifndef PDHIST_ELF_SYMBOLS_H
#define PDHIST_ELF_SYMBOLS_H

#include <gelf.h>

#include "pdhist/symbol/symtab.h"

/* From .symtab and .dynsym.  The names are lent by elf. */
void elf_symbols_add(struct symtab *tab, Elf *elf);

#endif
