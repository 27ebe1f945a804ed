/* Whether the kernel was working for the current thread, or had merely interrupted it. */
#pragma once

#include "common/record/sample.h"

enum { KERNEL_RANGES = 5 };

/* Where some of the kernel's code is; a range that was not found is empty. */
struct interrupts {
	struct kernel_range {
		uint64_t start, end;
	} ranges[KERNEL_RANGES];
};

void interrupts_load(struct interrupts *in);

/*
 * "[timer]" or "[interrupt]", by a tracepoint's common_flags and its call chain, which then loses
 * what was interrupted.  NULL if it was the thread's own work.
 */
const char *interrupts_name(const struct interrupts *in, uint8_t flags, struct pd_items *chain);
