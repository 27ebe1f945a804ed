/* A filter as BPF instructions, for the kernel to run on each sample. */
#pragma once

#include <linux/bpf.h>

#include "pdrecord/filter/filter.h"

struct compiled_filter {
	PD_ARRAY(struct bpf_insn) code; /* empty if it could reject nothing; free it */
	const char *unseen;		/* a field that the program cannot see, or NULL */
};

/*
 * The program rejects no sample that the filter keeps, and, if it sees every field, all the others.
 * It counts those in the one value of the array that map is the descriptor of.
 */
struct compiled_filter filter_compile(const struct filter *filter,
				      const struct perf_event_attr *attr, int map);
