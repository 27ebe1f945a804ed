/* Symbols for the recorded kernel and its modules. */
#pragma once

#include "pdhist/kernel/kallsyms.h"
#include "pdhist/locate/locate.h"

struct kernel_symbols { /* set the locator, and zero the rest */
	struct locator *locator;
	struct kallsyms kallsyms;     /* shared by the kernel and its modules */
	struct live_kallsyms *live;   /* while it is being read ahead */
	PD_ARRAY(uint64_t) only_hits; /* if there are any, no other kernel address will be named */
	bool kallsyms_sought, vmlinux_sought, has_vmlinux;
	const char *kallsyms_problem; /* not yet reported */
};

void kernel_symbols_free(struct kernel_symbols *symbols);

void kernel_load(struct kernel_symbols *symbols, const struct dso *dso, struct binary *b);
void kernel_load_module(struct kernel_symbols *symbols, const struct dso *dso, struct binary *b);

/* Begin to read the running kernel's names, if the recording may need them. */
void kernel_read_ahead(struct kernel_symbols *symbols);

/* Whether loading dso now would block on that read, and would give nothing but names. */
bool kernel_would_wait(struct kernel_symbols *symbols, const struct dso *dso);

/* The mapping of a BPF program that only kallsyms lists; all zeros if there is none at address. */
const struct map *kernel_find_bpf(struct kernel_symbols *symbols, uint64_t address);
