/* Stack dumps, and the deep stacks that go on where they end. */
#pragma once

#include "common/record/private.h"
#include "common/record/sample.h"
#include "pdrecord/remote/thread.h"

/* dumps.c */

/* The bytes of a sample's dump that lie below its stack's top; all of them if no top shows. */
size_t dump_useful_size(const struct perf_event_attr *attr, const struct pd_sample *sample);

/* Append the record from which sample was parsed.  If it has a dump, that is trimmed. */
void dump_put_trimmed(struct pd_buffer *b, const struct perf_event_attr *attr,
		      const struct pd_record *rec, const struct pd_sample *sample);

/* bounds.c */

struct stack_bounds {
	uint64_t start, end; /* of the mapping; the answer is the same for any sp in there */
	uint64_t top; /* no frame lies above this; 0 if the mapping is not known for a stack */
};

/* If the process cannot be read, the place is all of memory, with no top. */
struct stack_bounds stack_bounds_find(struct remote_thread thread, uint64_t sp);

/* deep.c */

enum { DEEP_PAGE = 4096 }; /* ranges begin at a multiple where they can, so that pages recur */

struct deep_range {
	uint64_t start, end;
};

struct deep_stack {			    /* zero it to begin */
	uint64_t sp;			    /* of the sample */
	PD_ARRAY(struct deep_range) ranges; /* by rising address */
	struct pd_buffer bytes;		    /* theirs, end to end */
};

/* Where the stacks of recent threads end.  Each reading thread has one; release it with free(). */
struct stack_tops *stack_tops_new(void);

/* Whether deep_stack_read() may find anything.  This reads nothing but the sample. */
bool deep_stack_is_likely(const struct perf_event_attr *attr, const struct pd_sample *sample);

/* Replace what `deep` has.  It is left empty if the dump has all, or the rest cannot be read. */
void deep_stack_read(struct deep_stack *deep, struct stack_tops *tops,
		     const struct perf_event_attr *attr, const struct pd_sample *sample);
void deep_stack_free(struct deep_stack *deep);

/* delta.c */

/* The last that was written of a thread.  Zero it to begin, and free its stack to end. */
struct written_stack {
	struct deep_stack stack;
	uint64_t time; /* 0 if the next is to build on nothing */
};

/* Append the private records, all with that time and thread, and make `last` a copy of deep. */
void deep_delta_put(struct pd_buffer *b, struct written_stack *last, const struct deep_stack *deep,
		    const struct pd_private *priv);
