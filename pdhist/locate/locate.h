/*
 * Finding a dso's binary, debug file or perf map.  Each candidate is checked against the recording.
 */
#pragma once

#include "common/binary/elf_id.h"
#include "common/binary/kernel.h"
#include "common/binary/recorded.h"
#include "pdhist/elf/binary.h"
#include "pdhist/model/machine.h"

struct symbol_options {
	const char *kallsyms, *vmlinux;
	const char *symfs; /* "" for none */
	char *cache;	   /* perf's build-id cache */
	bool modules, no_demangle;
};

/* The settings and state that all searches share. */
struct locator {
	const struct symbol_options *opt;
	const struct pd_meta *meta;
	struct machine *machine;
	bool wants_code; /* look for a vmlinux, even if kallsyms has the names */
	bool wants_lines;
	struct debuginfod_link *servers;
	bool warned_elsewhere;
};

struct pd_build_id locate_kernel_id(const struct locator *l); /* the recorded one */
enum pd_match locate_compare_kernel(const struct locator *l); /* with the running one */

/*
 * Open b->code.  If that fails for a reason worth a warning, returns the warning, which the
 * caller frees; otherwise NULL.
 */
char *locate_code(struct locator *l, const struct dso *dso, struct binary *b);

/* Open b->debug, if there is such a file; only the first call looks. */
void locate_debug_file(struct locator *l, const struct dso *dso, struct binary *b);

/* The file that has dso's DWARF sections, or NULL.  The caller suspends it after reading. */
struct elf_file *locate_dwarf_file(struct locator *l, struct dso *dso);

/* Open path, which this frees, if it is an ELF file with that id.  It may be xz or zstd data. */
bool locate_try(struct elf_file *file, char *path, const struct pd_build_id *id);

int locate_perf_map(const struct locator *l, const struct dso *dso); /* a descriptor, or -1 */

/*
 * Fetch a file by build-id from the servers in DEBUGINFOD_URLS, if that is set.  Returns its path,
 * for the caller to free, or NULL.  *link starts as NULL.
 */
char *debuginfod_fetch(struct debuginfod_link **link, const struct pd_build_id *id,
		       bool debug_file);
void debuginfod_close(struct debuginfod_link *link);
