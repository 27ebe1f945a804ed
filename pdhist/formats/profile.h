/*
 * Another tool's profile, as a histogram in the making.  A format's parser adds named samples, and
 * this keeps only what the options need of them, so that memory follows the distinct stacks.
 */
#pragma once

#include "pdhist/merge/report.h"

struct profile {
	struct pd_hist hist;
	uint32_t keys; /* the KEY() bits of what the format has shown; its parser adds to them */

	/* The rest is private. */
	struct pd_reader *in;
	struct report *report;
	struct time_slices slices;
	uint32_t wanted;  /* KEY() bits */
	unsigned details; /* of callers */
	bool has_samples, has_wakers;
};

/* A frame as a parser has it.  Any text may be NULL. */
struct named_frame {
	const char *symbol, *variant, *file;
	uint32_t object; /* from profile_object(), or 0 */
	uint32_t line, symbol_offset;
	uint64_t addr;
	bool is_inlined;
};

void profile_init(struct profile *p, struct pd_reader *in, struct report *report);
void profile_finish(struct profile *p); /* adds it to the report, and frees it */

/* The event of that name, which is added if it is new.  A unit of NULL means what the name does. */
uint32_t profile_event(struct profile *p, const char *name, const char *unit);
uint32_t profile_object(struct profile *p, const char *path, const char *build_id /* or NULL */);

/* The stack that goes on from `caller`, which is 0 for the root, to that frame. */
uint32_t profile_call(struct profile *p, uint32_t caller, const struct named_frame *frame);

/*
 * Add a sample, which was in the function `leaf`.  The row needs no frame or mode.  Its time is 0
 * if the format has none, and so is its number of samples.
 */
void profile_add(struct profile *p, struct pd_row row, const struct named_frame *leaf);
