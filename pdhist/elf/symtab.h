/* Symbols by address.  Zero a table, add to it, finish it, and only then look things up. */
#pragma once

#include <stdbool.h>

#include "common/base/memory.h"

/* Of several symbols at one address, that of the highest rank is kept. */
enum symbol_rank { SYMBOL_OBSOLETE, SYMBOL_WEAK, SYMBOL_LOCAL, SYMBOL_GLOBAL };

struct symbol {
	uint64_t start, end;
	const char *name; /* lent by whoever added it; not yet demangled */
	uint32_t outer;	  /* 1 + the number of the symbol that it lies within, or 0 */
	uint32_t rank : 2, sized : 1;
	uint32_t file : 29; /* 1 + its index in `files`, or 0 */
};

struct symtab {
	PD_ARRAY(struct symbol) symbols;
	/* The source files of local symbols; lent, as the names are. */
	PD_ARRAY(const char *) files;
};

/* A symbol of size 0 extends to the next one, but not past limit. */
static inline void symtab_add(struct symtab *tab, const char *name, uint64_t start, uint64_t size,
			      uint64_t limit, enum symbol_rank rank)
{
	*PD_PUSH(tab->symbols) = (struct symbol){ .start = start,
						  .end = size ? start + size : limit,
						  .name = name,
						  .rank = rank & 3,
						  .sized = size != 0 };
}

void symtab_reserve(struct symtab *tab, size_t more); /* make room for that many more */

/* Say that the symbol last added is local to a source file. */
void symtab_set_file(struct symtab *tab, const char *file);

static inline const char *symtab_file(const struct symtab *tab, const struct symbol *symbol)
{
	return symbol->file ? tab->files.items[symbol->file - 1] : NULL;
}

/* Of two names for one address, whether a is the one that a programmer would have called. */
bool symbol_is_better(const struct symbol *a, const struct symbol *b);

void symtab_finish(struct symtab *tab);

/* The symbol at an address, or NULL, and the range around it that has the same answer. */
struct symtab_range {
	const struct symbol *symbol;
	uint64_t first, last;
};

struct symtab_range symtab_look_up(const struct symtab *tab, uint64_t address);

static inline const struct symbol *symtab_find(const struct symtab *tab, uint64_t address)
{
	return symtab_look_up(tab, address).symbol;
}

void symtab_free(struct symtab *tab);
