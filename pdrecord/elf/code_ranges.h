/* Where a binary's functions begin and end, by its symbols or else by its unwind table. */
#pragma once

#include "pdrecord/elf/binary.h"

struct code_range {
	uint64_t start, size;	       /* 0 if nothing is known of the address */
	const struct function *symbol; /* or NULL */
	bool has_landing_pads;	       /* an exception may enter it where no jump does */
	bool has_unwind_entry;	       /* as a compiler's code has, and data has not */
};

struct code_range code_range_at(struct binary *b, uint64_t address);
