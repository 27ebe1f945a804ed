/* The parser of kernel symbols, in the format of /proc/kallsyms and System.map. */
#pragma once

#include "pdhist/base/text_file.h"
#include "pdhist/elf/symtab.h"

struct module_symbol {
	const char *module; /* with its brackets */
	const char *name;
	uint64_t address;
	enum symbol_rank rank;
};

/* Zero it to begin. */
struct kallsyms {
	struct text_file file; /* lends the names */
	struct symtab kernel;  /* symtab_finish() has not been called */
	PD_ARRAY(struct module_symbol) modules;
	uint64_t reference; /* the address of the symbol that was asked for, or 0 */
	size_t lines, bad_lines;
	bool hidden; /* it lists symbols, but every address is 0 */
};

/* Take the code symbols from k->file. */
void kallsyms_parse(struct kallsyms *k, const char *reference);
void kallsyms_free(struct kallsyms *k);
