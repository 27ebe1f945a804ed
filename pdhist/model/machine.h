/* The recorded machine, as of the last record applied: its threads, and what they have mapped. */
#pragma once

#include "common/record/meta.h"
#include "pdhist/model/dsos.h"
#include "pdhist/model/threads.h"

struct machine {
	const struct pd_meta *meta; /* needed to parse the records' times */
	struct threads threads;
	struct dsos dsos;
	struct address_space *kernel;
	struct address_space *bpf; /* BPF programs that only kallsyms lists; NULL until needed */
	struct dso *kernel_dso;	   /* NULL until it is mapped */
	struct pd_buffer kallsyms; /* the text that simpleperf recorded, if any */
	uint64_t versions;	   /* counts the changes to all spaces */
};

void machine_init(struct machine *m, const struct pd_meta *meta); /* borrows meta */
void machine_free(struct machine *m);

/* Take in a record, if it says anything about the machine.  False if it is malformed. */
bool machine_apply(struct machine *m, const struct pd_record *rec);

/* Forget the dsos that nothing maps any more.  The others get new numbers. */
void machine_prune_dsos(struct machine *m, void (*free_binary)(struct binary *b));

/* The address space for an address in that cpumode. */
static inline const struct address_space *
machine_space(const struct machine *m, const struct thread *thread, unsigned cpumode)
{
	return cpumode == PERF_RECORD_MISC_USER	    ? thread->process->space
	       : cpumode == PERF_RECORD_MISC_KERNEL ? m->kernel
						    : m->threads.empty;
}

/* perf gives its summed off-CPU samples a time that sorts last, but means nothing. */
static inline bool time_is_synthetic(uint64_t time)
{
	return time >> 32 == UINT32_MAX;
}

/*
 * Call this after an executable mmap has been inserted as map.  It remembers a file's code, and if
 * anonymous memory is a copy of such code, it maps the file there again.
 */
void copied_code_apply(struct process *process, const struct pd_mmap *mmap, const struct map *map,
		       uint64_t *versions);
