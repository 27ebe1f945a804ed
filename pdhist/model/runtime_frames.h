/* The frames that pdrecord has read from runtimes, as the stream's private records give them. */
#pragma once

#include "common/base/map.h"
#include "common/record/runtime_frames.h"

struct runtime_functions { /* zero it to begin */
	struct pd_functions all;
	struct pd_map numbers;	 /* by id: a uint32_t, which is the function's in `all` */
	struct pd_buffer sought; /* the dsos of the runtimes that pdrecord was to read */
};

/*
 * A thread's latest runtime frames.  Each frame's function is a number in `all`.  Zero it to begin.
 */
struct thread_frames {
	uint64_t time;
	struct pd_runtime_stack stack;
};

/* Each takes a private record of its own kinds, and is false if that is malformed. */
bool runtime_functions_take(struct runtime_functions *functions, struct pd_private priv);
bool thread_frames_take(struct thread_frames *frames, struct runtime_functions *functions,
			struct pd_private priv);

struct pd_function runtime_function(const struct runtime_functions *functions, uint32_t number);
bool runtime_was_sought(const struct runtime_functions *functions, const char *dso);
void runtime_functions_free(struct runtime_functions *functions);

/* The frames, if there are any and they belong to a sample, or to a wait from start to end. */
static inline const struct pd_runtime_stack *thread_frames_of(const struct thread_frames *frames,
							      uint64_t start, uint64_t end)
{
	return frames->stack.frames.count && pd_private_belongs(frames->time, start, end)
		   ? &frames->stack
		   : NULL;
}
