/* A listing of the kernel's symbols, as /proc/kallsyms gives it. */
#ifndef PDHIST_KALLSYMS_H
#define PDHIST_KALLSYMS_H

#include "pdhist/symbol/symtab.h"

/* Zero it to begin. */
struct kallsyms {
	struct pd_buffer text; /* lends the names */
	uint64_t reference;    /* the address of the symbol that was asked for, or 0 */
	bool hidden;	       /* it lists symbols, but every address is 0 */
};

/* Add the kernel's own code symbols to tab.  False, with errno, if the file cannot be read. */
bool kallsyms_load(struct kallsyms *k, const char *path, const char *reference, struct symtab *tab);
void kallsyms_free(struct kallsyms *k);

#endif
