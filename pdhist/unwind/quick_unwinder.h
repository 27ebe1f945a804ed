/*
 * The quick unwinder handles the common case on x86-64, where each frame is at a fixed offset from
 * the stack pointer or the frame pointer.  It follows only those two registers, so a rule fits in a
 * few bytes, as in the kernel's ORC.  On deep stacks it saves a quarter of a report's time.
 */
#pragma once

#include "pdhist/symbol/resolver.h"
#include "pdhist/unwind/arch.h"

enum { QUICK_BATCH = 16 };

enum quick_result { QUICK_WHOLE, QUICK_CUT, QUICK_UNSUPPORTED };

/*
 * The walk of one stack.  It gives exactly what the general unwinder would, or else ends as
 * QUICK_UNSUPPORTED.
 */
struct quick_walk {
	struct pd_items dump;
	uint64_t dump_start, sp, fp, address;
	const struct address_space *space;
	const struct map *map;
	uint64_t saved_fp; /* 1 + the offset in the dump where this frame saved it; or 0 */
	struct pd_buffer words;
	enum quick_result result;
};

struct quick_unwinder {		  /* zero it to begin */
	struct quick_rule *rules; /* a hash table */
	unsigned bits;
	size_t used;
	struct rule_pool scratch;
	struct quick_walk walks[QUICK_BATCH];
	size_t nr_walks; /* set it to 0 before the samples are freed */
};

/* Add the stack at s to the batch, unless it is of a kind that this unwinder does not handle. */
void quick_unwinder_add(struct quick_unwinder *q, const struct arch *arch,
			const struct unwind_state *s, const struct address_space *space);

/*
 * Walk all the stacks of the batch, each to at most max addresses.  A single walk would stall on
 * memory at every frame, so the walks take turns, and their cache misses overlap.
 */
void quick_unwinder_run(struct quick_unwinder *q, struct resolver *r, const struct arch *arch,
			size_t max);

const struct quick_walk *quick_unwinder_find(const struct quick_unwinder *q, const void *dump);
void quick_unwinder_clear(struct quick_unwinder *q); /* drop all rules, and free the memory */

/* The rule at an offset in dso, from Go's tables, .eh_frame or .debug_frame.  It is not cached. */
bool find_rule(struct resolver *r, struct dso *dso, uint64_t offset, const struct arch *arch,
	       struct rule_pool *rules, struct unwind_rule *rule);
