/*
 * A file's call frame information (CFI), from .eh_frame or .debug_frame.  Each entry (FDE) covers
 * one function.  The entries of .eh_frame are read singly at first, and the whole section is read
 * once that is cheaper.  .debug_frame is read whole.
 */
#pragma once

#include "pdhist/cfi/rule.h"
#include "pdhist/elf/file.h"

struct cfi_table;

/* Both borrow the file, which must not be suspended.  They give NULL if there are no entries. */
struct cfi_table *cfi_open_eh_frame(struct elf_file *file);
struct cfi_table *cfi_open_debug_frame(struct elf_file *file);
void cfi_table_free(struct cfi_table *cfi); /* NULL is allowed */

/* The addresses of a function, or else of a gap between functions. */
struct cfi_extent {
	uint64_t first, last;
	bool is_function;
};

struct cfi_extent cfi_find_extent(struct cfi_table *cfi, uint64_t address); /* cfi may be NULL */

/* The rule at address, for registers below nr_registers.  False if there is none. */
bool cfi_find_rule(struct cfi_table *cfi, uint64_t address, unsigned nr_registers,
		   struct rule_pool *rules, struct unwind_rule *rule);
