/* From a sample's registers and stack dump to a call chain, as the kernel would give it. */
#pragma once

#include "common/record/runtime_frames.h"
#include "common/stream/order.h"
#include "pdhist/unwind/code_analysis.h"
#include "pdhist/unwind/quick_unwinder.h"

/* Why a stack lacks its outermost frames.  Saved histograms have these numbers. */
enum cut {
	CUT_NOT,
	CUT_BY_SIZE,
	CUT_AT_GOROUTINE,
	CUT_AT_SIGNAL,
	CUT_AT_REGISTER,
	CUT_AT_RED_ZONE,
	CUT_BY_WRONG_TABLE,
	CUT_BY_NO_TABLE,
	CUT_IN_RUNTIME
};

struct unwinder { /* set resolver, and zero the rest */
	struct resolver *resolver;
	const struct arch *arch;
	uint64_t abi; /* the ABI that arch was chosen for */
	struct quick_unwinder quick;
	struct code_analysis analysis;
	struct rule_pool rules;
	PD_ARRAY(struct pd_map) rule_maps; /* for each dso, its rules by offset */
	size_t used;			   /* how many rules those hold */
	const struct map *map;		   /* of the last frame, during a walk */
	uint64_t callee;		   /* the address in that frame */
	bool by_rule;			   /* whether a rule unwound that frame */
	uint64_t unsupported, quick_walks;
	uint64_t dump_size;
	struct deep_stack *deep; /* the current sample's deep stack, or NULL */
	/* The next two are set if the sample has a runtime's frames. */
	const struct pd_runtime_stack *runtime;
	struct pd_buffer *frame_sps; /* the walk appends each frame's stack pointer */
};

/*
 * Run the quick unwinder on a batch of the span's samples, and return where the batch ends.
 * unwinder_walk() uses the results.  Call unwinder_drop_ahead() before the span is freed.
 */
const unsigned char *unwinder_look_ahead(struct unwinder *u, const struct pd_span *span,
					 const unsigned char *from, size_t max);
void unwinder_drop_ahead(struct unwinder *u);

/* Append PERF_CONTEXT_USER and at most max addresses to words. */
enum cut unwinder_walk(struct unwinder *u, const struct pd_event *event,
		       const struct pd_sample *sample, const struct address_space *space,
		       size_t max, struct pd_buffer *words);

/* Whether an event's samples have the register in which arm64 keeps a leaf's return address. */
static inline bool unwinder_has_link(const struct pd_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_REGS_USER &&
	       event->attr.sample_regs_user >> 30 & 1;
}

/*
 * On arm64, the kernel's chain misses the caller of a function that has no frame record.  Returns
 * the sample's chain, or a copy in words with that caller added, if the link register shows it.
 */
struct pd_items unwinder_add_link_caller(struct unwinder *u, const struct pd_event *event,
					 const struct pd_sample *sample,
					 const struct address_space *space,
					 struct pd_buffer *words);

void unwinder_clear(struct unwinder *u); /* forget all rules, so that their dsos can be freed */
/* Warn of the dumps that were not unwound, and free what u holds. */
void unwinder_finish(struct unwinder *u);
