/*
 * Walking a thread's JavaScript frames, which all keep frame pointers.  A run of them ends at the
 * entry frame by which C++ has called it, and that leads to the exit frame of the run before.  The
 * native frames between two runs are left to pdhist, which is told where each run begins and ends.
 */
#pragma once

#include "pdrecord/node/code.h"

struct js_walk { /* zero it to begin */
	struct js_code_cache code;
	PD_ARRAY(struct walked_frame {
		struct js_frame js;
		const char *label; /* or NULL, and it is named by js */
		size_t run;
	})
	frames;

	/* Of the reading at hand. */
	struct heap heap;
	const struct sampled_thread *thread;
	struct named_frames *named;
	uint64_t builtins, entry_fp;
};

bool js_is_entry_frame(const struct v8 *v8, const struct sampled_thread *thread, uint64_t fp);

/* False if the thread's memory makes no sense. */
bool js_walk_thread(struct js_walk *w, struct heap heap, uint64_t isolate,
		    const struct sampled_thread *thread, struct named_frames *named);
void js_walk_free(struct js_walk *w);
