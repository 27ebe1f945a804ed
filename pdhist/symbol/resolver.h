/*
 * From a dso to its code and symbols.  A name is given only when nothing contradicts it; what
 * stands in the way costs one warning, with the cure.
 */
#pragma once

#include "common/binary/recorded.h"
#include "pdhist/model/machine.h"
#include "pdhist/symbol/binary.h"
#include "pdhist/symbol/kallsyms.h"

struct symbol_options {
	const char *kallsyms, *vmlinux;
	const char *symfs; /* "" for none */
	char *cache;	   /* perf's build-id cache */
	bool modules, no_demangle;
};

struct resolver {
	const struct symbol_options *opt;
	const struct pd_meta *meta;
	struct machine *machine;
	bool wants_code; /* a vmlinux is worth looking for, not only the kernel's names */
	bool wants_lines;
	struct server_link *servers;
	bool warned_elsewhere;

	struct kallsyms kallsyms;     /* shared by the kernel and its modules */
	struct live_kallsyms *live;   /* while it is being read ahead */
	PD_ARRAY(uint64_t) only_hits; /* if there are any, no other kernel address will be named */
	bool kallsyms_sought, vmlinux_sought, has_vmlinux;
	const char *kallsyms_problem; /* not yet reported */
};

void resolver_init(struct resolver *r, const struct symbol_options *opt, const struct pd_meta *meta,
		   struct machine *machine);

/* Frees the binaries of all the machine's dsos, too. */
void resolver_free(struct resolver *r);

void resolver_load(struct resolver *r, struct dso *dso);

/* Loaded when first asked for, and kept in the dso.  It is empty if nothing usable was found. */
static inline struct binary *resolver_binary(struct resolver *r, struct dso *dso)
{
	if (!dso->binary)
		resolver_load(r, dso);
	return dso->binary;
}

/* A JIT dso has no symbols until this reads its perf map, which its runtime keeps adding to. */
void resolver_read_perf_map(struct resolver *r, struct dso *dso);

/*
 * The file with dso's DWARF sections, which is sought when first asked for; NULL if there is none.
 * It is awake, for the caller to put to rest.
 */
struct elf_file *resolver_dwarf_file(struct resolver *r, struct dso *dso);

/* For a kernel address that no record maps: a BPF program in kallsyms, or as space_find(). */
const struct map *resolver_find_listed(struct resolver *r, uint64_t address);
