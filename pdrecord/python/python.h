/* CPython's frames, from 3.9 to 3.14. */
#pragma once

#include "common/record/cursor.h"
#include "pdrecord/python/layout.h"
#include "pdrecord/remote/runtime.h"
#include "pdrecord/remote/view.h"

/* python.c */

#define PYTHON_DSO "[python]"

extern const struct runtime python_runtime;

/* locate.c */

struct py_image {
	struct py_layout layout;
	uint64_t runtime, code_type, loop, loop_size; /* addresses in the process */
};

struct runtime_search py_locate(struct remote_thread thread); /* it finds a py_image */

/* frames.c */

struct py_frame {
	uint64_t code, instruction; /* the latter as the frame has it */
	uint64_t anchor;	    /* as in a pd_runtime_frame */
	uint32_t copy;		    /* see FRAME_COPY */
	uint32_t order;
};

struct py_stack {			  /* zero it to begin, and free its items to end */
	PD_ARRAY(struct py_frame) frames; /* innermost first */
	bool cut;
};

struct py_thread {
	uint64_t descriptor; /* an address within its struct pthread; or 0, and then: */
	uint64_t tid;	     /* as its own pid namespace has it */
	uint64_t sp;
	uint64_t state; /* where its frames were last found, or 0; this is updated */
};

/* Fails the view if the memory makes no sense. */
void py_find_frames(struct view *v, const struct py_image *image, struct py_thread *thread,
		    struct py_stack *stack);

/* code.c */

struct py_texts { /* room to work in; zero it to begin */
	struct pd_buffer name, file, lines;
};

/* Add the stack's frames to `named`.  Fails the view if one of them has no code object. */
void py_name_frames(struct view *v, const struct py_image *image, const struct py_stack *stack,
		    struct py_texts *texts, struct named_frames *named);

void py_texts_free(struct py_texts *texts);

/* lines.c */

/* The line of the instruction at a byte offset in Python 3.minor, or 0 if it has none. */
uint32_t py_line_at(unsigned minor, struct pd_cursor table, uint32_t first_line, uint64_t offset);
