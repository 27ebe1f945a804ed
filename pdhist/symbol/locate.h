/* Where a dso's files are on this machine.  Each candidate is checked before it is believed. */
#pragma once

#include "pdhist/symbol/resolver.h"

/*
 * Open b->code.  If that fails for a reason worth a warning, returns the warning, which the
 * caller frees; otherwise NULL.
 */
char *locate_code(struct resolver *r, const struct dso *dso, struct binary *b);

/* Open b->debug, if there is such a file; only the first call looks. */
void locate_debug_file(struct resolver *r, const struct dso *dso, struct binary *b);

/* Open path, which this frees, if it is an ELF file with that id.  It may be xz or zstd data. */
bool locate_try(struct elf_file *file, char *path, const struct pd_build_id *id);

int locate_perf_map(const struct resolver *r, const struct dso *dso); /* a descriptor, or -1 */
