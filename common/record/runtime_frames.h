/*
 * The frames of a runtime, such as CPython, at one sample.  A function's names are written once,
 * with an id, and frames refer to that.  An id never names two functions, so no loss or cut of the
 * stream can give a frame another's name.  pd-stream(5) has the bytes.
 */
#pragma once

#include "common/base/index.h"
#include "common/record/private.h"

struct pd_function {
	const char *dso, *name, *file;
	const char *variant; /* what tells it from others of its name, such as its parameters */
};

/* Distinct functions, numbered from 0.  Zero it to begin. */
struct pd_functions {
	struct pd_buffer text;
	PD_ARRAY(size_t) starts; /* in the text, where pd_parse_function() reads each */
	struct pd_index index;
};

uint32_t pd_functions_add(struct pd_functions *all, struct pd_function function); /* copies it */
void pd_functions_free(struct pd_functions *all); /* it may then be used again */

void pd_put_function(struct pd_buffer *b, struct pd_function function);
struct pd_function pd_parse_function(struct pd_cursor *c);

struct pd_runtime_frame {
	/*
	 * An address on the thread's stack, within the native frame that runs this one.  If it is
	 * 0, this one has a native frame to itself, of the function at `loop`.
	 */
	uint64_t anchor;
	uint32_t function; /* in a stream, its id */
	uint32_t line;	   /* or 0 */
};

/*
 * A part of the stack that holds generated code, which has no unwind tables.  It counts as one
 * native frame, which begins at `start` and returns to a frame with these registers.  If pc is 0,
 * the way on is not known.
 */
struct pd_generated_range {
	uint64_t start;
	uint64_t sp, pc, fp;
};

struct pd_runtime_stack {			    /* zero it to begin */
	PD_ARRAY(struct pd_runtime_frame) frames;   /* innermost first */
	PD_ARRAY(struct pd_generated_range) ranges; /* likewise */
	uint64_t loop, loop_size;		    /* the interpreter's, in its own binary */
	bool is_cut;				    /* it lacks the outermost frames */
};

/* Append a private record's data.  Frames for which a record has no room are left out, as a cut. */
void pd_put_runtime_stack(struct pd_buffer *b, const struct pd_runtime_stack *stack);
bool pd_parse_runtime_stack(struct pd_cursor data, struct pd_runtime_stack *stack);
void pd_runtime_stack_free(struct pd_runtime_stack *stack); /* it may then be used again */
