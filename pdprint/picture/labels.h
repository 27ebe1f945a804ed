/* What the boxes of a flame graph stand for: functions and commands, numbered in name order. */
#pragma once

#include "pdprint/model/stack_tree.h"

/* Each is also the first letter of a class in flame.css. */
enum code_kind {
	CODE_COMMAND = 'c',
	CODE_USER = 'u',
	CODE_KERNEL = 'k',
	CODE_JIT = 'j',
	CODE_RUNTIME = 'y',
	CODE_WAKER = 'a', /* the frame that names a waker */
	CODE_UNKNOWN = 'x',
	CODE_WAITING = 'w',
	CODE_PREEMPTED = 'p',
	CODE_INLINED = 'i', /* of a box, never of a function */
};

enum code_kind code_kind_of(const struct pd_hist *h, const struct pd_frame *frame);

struct func {
	char *name, *object; /* printable; a function with no name is called [OBJECT] */
	char *brief;	     /* the name without template arguments, a long path or a package */
	enum code_kind kind;
	unsigned shade;	 /* follows from the name, and tells neighbours apart */
	bool listed;	 /* labels_put() lists it; set by the caller */
	uint32_t number; /* its index in that list */
};

/* A label is twice a function's index, plus 1 where it was inlined. */
struct labels {
	PD_ARRAY(struct func) all;
	struct stack_names input, baseline;
};

/*
 * baseline may be NULL.  With one, labels ignore objects and inlining, which a rebuild changes, and
 * include commands only if both histograms have them.
 */
void labels_init(struct labels *l, const struct pd_hist *h, const struct pd_hist *baseline);
void labels_drop_commands(struct labels *l); /* so that all threads share their boxes */
void labels_free(struct labels *l);

static inline struct func *function_of(const struct labels *l, uint32_t label)
{
	return &l->all.items[label / 2];
}

/* Append the listed functions as JSON, of the type Func of call_tree.js, and number them. */
void labels_put(struct labels *l, struct pd_buffer *out);
