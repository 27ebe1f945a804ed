/*
 * A system call has no address of its own, so each gets a made-up one, which a KSYMBOL record names
 * for every reader.
 */
#pragma once

#include "common/base/map.h"
#include "common/record/meta.h"

struct syscall_symbols {	 /* zero it to begin */
	struct pd_map addresses; /* by twice the number, plus 1 for a 32-bit program's */
	bool unnamed;
};

/* At its first use, this appends that record. */
uint64_t syscall_symbols_address(struct syscall_symbols *all, const struct pd_meta *meta,
				 int32_t number, bool narrow, struct pd_buffer *records);

void syscall_symbols_free(struct syscall_symbols *all); /* warns of those that had no name */
