/* A thread's deep stack: the memory beyond a sample's dump, assembled from private records. */
#pragma once

#include "common/record/deep_stack.h"

struct deep_chunks {
	struct deep_chunk **items; /* by rising address */
	size_t count, capacity;
};

struct deep_stack {
	uint64_t time, sp;
	size_t size; /* of all its chunks */
	bool whole;  /* all its private records have arrived */
	struct deep_chunks chunks;
	size_t found; /* the chunk of the last lookup */

	uint64_t next_part;	 /* while more records are to come; else 0 */
	struct deep_chunks base; /* the previous chunks; those before `passed` are used up */
	size_t passed;
};

/* Apply a private record to *deep, which begins as NULL.  False if the record is malformed. */
bool deep_stack_take(struct deep_stack **deep, const struct pd_private *priv);

/* deep, if it is whole and belongs to the sample or wait from start to end; else NULL. */
static inline struct deep_stack *deep_stack_of(struct deep_stack *deep, uint64_t start,
					       uint64_t end)
{
	return deep && deep->whole && pd_private_belongs(deep->time, start, end) ? deep : NULL;
}

/* The bytes at address, or NULL.  It is fastest near the last lookup. */
const unsigned char *deep_stack_find(struct deep_stack *deep, uint64_t address, size_t size);

void deep_stack_free(struct deep_stack *deep); /* NULL is allowed */
