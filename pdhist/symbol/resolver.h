/*
 * The resolver loads a dso's symbols, unwind tables and lines, from whichever source has them.  It
 * gives a name only when nothing contradicts it, and otherwise warns once, with the cure.
 */
#pragma once

#include "pdhist/cfi/table.h"
#include "pdhist/kernel/kernel.h"

struct resolver { /* it must not move */
	struct locator locator;
	struct kernel_symbols kernel;
};

void resolver_init(struct resolver *r, const struct symbol_options *opt, const struct pd_meta *meta,
		   struct machine *machine);

/* Frees the binaries of all the machine's dsos, too. */
void resolver_free(struct resolver *r);

void resolver_load(struct resolver *r, struct dso *dso);

/* The dso's binary, loaded on first use.  It is empty if nothing usable was found. */
static inline struct binary *resolver_binary(struct resolver *r, struct dso *dso)
{
	if (!dso->binary)
		resolver_load(r, dso);
	return dso->binary;
}

/* A JIT dso has no symbols until this reads its perf map, which its runtime keeps adding to. */
void resolver_read_perf_map(struct resolver *r, struct dso *dso);

/* A loaded binary's unwind tables, each opened on first use; NULL if it has no such table. */
struct cfi_table *resolver_eh_frame(struct binary *b);
struct cfi_table *resolver_debug_frame(struct resolver *r, struct dso *dso);

void resolver_unload(struct binary *b); /* frees it, with all that was read; NULL is allowed */

/* As dwarf_source(), from DWARF or Go's tables.  The dso's binary must be loaded. */
size_t resolver_source(struct resolver *r, struct dso *dso, uint64_t address,
		       struct source_frame frames[INLINE_DEPTH_MAX]);

bool resolver_expect_source(struct resolver *r, struct dso *dso,
			    uint64_t address); /* as dwarf_expect() */

/*
 * The name of the global or static variable at address, in a process that has the binary's code at
 * map; or NULL.  Variables are read on first use.
 */
const char *resolver_variable(struct resolver *r, const struct map *map, uint64_t address);
