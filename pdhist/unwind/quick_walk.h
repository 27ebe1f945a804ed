/*
 * The common case of unwinding, on x86-64: each frame is a fixed way from the stack pointer or the
 * frame pointer.  Only those two are followed, so a rule fits in a few bytes, as in the kernel's
 * ORC.
 */
#pragma once

#include "pdhist/symbol/resolver.h"
#include "pdhist/unwind/arch.h"

enum { QUICK_LANES = 16 };

enum quick_result { QUICK_WHOLE, QUICK_CUT, QUICK_UNFIT };

/* One stack's walk.  It gives exactly what the general walk would, or else is unfit. */
struct quick_lane {
	struct pd_items dump;
	uint64_t dump_start, sp, fp, address;
	const struct space *space;
	const struct map *map;
	uint64_t saved_fp; /* where in the dump the frame at hand has it, plus 1; or 0 */
	struct pd_buffer words;
	enum quick_result result;
};

struct quick_walker {		  /* zero it to begin */
	struct quick_rule *rules; /* a hash table */
	unsigned bits;
	size_t used;
	struct rules scratch;
	struct quick_lane lanes[QUICK_LANES];
	size_t nr_lanes; /* set it to 0 before their samples go */
};

/* Give the stack at s the next lane, unless it is of a kind that is not walked here. */
void quick_walker_add(struct quick_walker *q, const struct arch *arch, const struct state *s,
		      const struct space *space);

/*
 * Walk all lanes, to at most max addresses.  Each frame's place follows from the last, so one walk
 * alone would wait for memory at every step; these take turns, and wait together.
 */
void quick_walker_run(struct quick_walker *q, struct resolver *r, const struct arch *arch,
		      size_t max);

const struct quick_lane *quick_walker_find(const struct quick_walker *q, const void *dump);
void quick_walker_forget(struct quick_walker *q); /* and free its parts */
