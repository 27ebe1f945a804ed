/* From a sample's call chain, LBR stack or stack dump to a node of the histogram. */
#pragma once

#include "pdhist/frame/fingerprint.h"
#include "pdhist/frame/symbolizer.h"
#include "pdhist/unwind/unwinder.h"

/*
 * A cache from a chain of callers to its node.  A chain is recognised by its fingerprint, and is
 * not kept for comparison.  At its largest size the cache evicts entries.
 */
struct callers_slot {			/* four to a cache line */
	struct fingerprint fingerprint; /* 0 in an empty slot */
	uint32_t node;
};

struct stack_frame {
	const struct address_space *space;
	uint64_t address;
};

/* A position in a call chain. */
struct callchain_cursor {
	const struct machine *machine;
	const struct thread *thread;
	struct pd_items words;
	uint64_t next;
	const struct address_space *space;
	bool exact; /* the next address was interrupted, and is no return address */
	struct callers_slot callers;
};

struct callchains {
	struct symbolizer *symbolizer;
	struct unwinder unwinder;
	size_t max_depth;
	struct pd_buffer frame_sps;
	struct pd_buffer words;		     /* a chain that had to be put together */
	PD_ARRAY(struct location) locations; /* innermost first */
	struct fingerprint_key key;
	struct callers_slot *slots;
	unsigned bits;
	size_t misses;
	enum cut cut; /* of the last stack */
};

/* Whether the event's samples have any kind of stack. */
bool callchains_recorded(const struct pd_event *event);

void callchains_init(struct callchains *k, struct symbolizer *symbolizer, size_t max_depth);
void callchains_clear(struct callchains *k); /* forget all nodes and dsos */
void callchains_finish(struct callchains *k);

/*
 * callchains_node() in two steps, so that a batch's cache misses overlap.  The first gives the
 * innermost frame, or false if there is none, and the second the node of its callers.
 */
bool callchains_begin(struct callchains *k, struct callchain_cursor *w, const struct thread *thread,
		      struct pd_items chain, struct stack_frame *leaf);
uint32_t callchains_callers(struct callchains *k, struct callchain_cursor *w);

static inline uint64_t callchains_limit(const struct pd_event *event)
{
	return event->attr.sample_max_stack ? event->attr.sample_max_stack : PERF_MAX_STACK_DEPTH;
}

/* Whether the kernel's limit on frames may have cut a chain, which then needs callchains_node(). */
static inline bool callchains_near_limit(const struct pd_event *event, const struct pd_items *chain)
{
	enum { CONTEXTS = 2 };

	return chain->count - callchains_limit(event) <= CONTEXTS;
}

/* A sample with no chain gives a stack of its own address.  Sets k->cut. */
uint32_t callchains_node(struct callchains *k, const struct pd_event *event,
			 const struct pd_sample *sample, const struct thread *thread,
			 unsigned cpumode);

struct listed_frame {
	struct location location;
	uint64_t address;
	uint64_t frame_sp; /* its stack pointer, if it was unwound from a dump; else 0 */
};

struct frame_list {
	struct listed_frame *items; /* innermost first */
	size_t count, capacity;
};

/* Instead of a node, give all the sample's frames, whatever max_depth is.  Sets k->cut. */
void callchains_list(struct callchains *k, const struct pd_event *event,
		     const struct pd_sample *sample, const struct thread *thread, unsigned cpumode,
		     struct frame_list *list);
