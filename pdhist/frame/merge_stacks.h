/*
 * Merge a runtime's frames, such as Python's, into a sample's native stack.  Each of them replaces
 * the native frame that runs it, and the runtime's own native frames between two of them are left
 * out.
 */
#pragma once

#include "pdhist/frame/callchain.h"

struct stack_merger {			      /* zero it to begin */
	const struct pd_runtime_stack *stack; /* of the current sample */
	const struct dso *own_code;	      /* the runtime's binary */
	struct frame_list native;
	/* For each runtime frame, the index of the native frame that runs it. */
	PD_ARRAY(size_t)
	anchors;
	PD_ARRAY(struct merged_frame) merged;
};

/*
 * Set the row's stack and cut, if the histogram has stacks.  If the innermost frame is the
 * runtime's, also set the row's frame.  stack must have at least one frame.
 */
void merge_stacks(struct stack_merger *w, struct callchains *k,
		  const struct pd_runtime_stack *stack, const struct pd_event *event,
		  const struct pd_sample *sample, const struct thread *thread, struct pd_row *row);
void stack_merger_free(struct stack_merger *w);
