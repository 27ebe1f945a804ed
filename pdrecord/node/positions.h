/* V8's tables from an offset in code, or in bytecode, to a position in the source. */
#pragma once

#include "pdrecord/node/heap.h"

struct source_position {
	int32_t offset;	  /* in its function's script; negative if unknown */
	int32_t inlining; /* negative in the function that was optimised */
};

struct source_position position_of_word(uint64_t word);

/* The last position that begins at or before that offset. */
struct source_position position_at(const struct heap *h, struct remote_bytes table, int64_t offset);

struct remote_bytes bytecode_positions(const struct heap *h, uint64_t bytecode); /* may be empty */

/* The bytecode that baseline code has at an offset, by its table.  False if that is unknown. */
bool bytecode_of_baseline(const struct heap *h, uint64_t bytecode, struct remote_bytes table,
			  uint32_t code_offset, int32_t *bytecode_offset);
