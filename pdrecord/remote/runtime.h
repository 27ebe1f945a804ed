/* A language's runtime, whose frames can be read from a thread that stands still. */
#pragma once

#include "common/record/runtime_frames.h"
#include "pdrecord/remote/view.h"
#include "pdrecord/syntax/call_graph.h"

/* A thread as a sample has it. */
struct sampled_thread {
	struct remote_thread id;
	uint64_t registers[REGISTERS_MAX]; /* by the kernel's numbers; 0 if one is not known */
	struct pd_items dump;		   /* its stack from the stack pointer on; may be empty */
	struct view *memory;		   /* all of its process's memory */
};

struct frame_registers {
	uint64_t pc, sp, fp;
};

struct frame_registers sampled_registers(const struct sampled_thread *thread);

/* A word of its stack, which ends at `end`; or 0 if the address is not on that. */
uint64_t sampled_stack_word(const struct sampled_thread *thread, uint64_t address, uint64_t end);

/*
 * The caller of a frame that ends with the caller's frame pointer, at fp, and the return address.
 */
struct frame_registers sampled_caller(const struct sampled_thread *thread, uint64_t fp,
				      uint64_t end);

/* A thread's frames, with their names.  Zero it to begin. */
struct named_frames {
	struct pd_runtime_stack stack; /* each frame's function is an offset in: */
	struct pd_buffer names;
};

void named_frames_clear(struct named_frames *frames);
void named_frames_free(struct named_frames *frames);

/* Add the next outer frame.  False, and the stack is cut, if there are too many. */
bool named_frames_add(struct named_frames *frames, struct pd_function function, uint32_t line,
		      uint64_t anchor);

void named_frames_append(struct named_frames *frames, const struct named_frames *more,
			 uint64_t anchor);

bool named_frames_equal(const struct named_frames *a, const struct named_frames *b);

enum runtime_presence {
	RUNTIME_ABSENT,
	RUNTIME_FOUND,
	RUNTIME_STARTING, /* it is there, but cannot be read yet */
	RUNTIME_DENIED,	  /* the process may not be read */
	RUNTIME_UNKNOWN,  /* it has the runtime, in a version or a form that cannot be read */
};

struct runtime_search {
	enum runtime_presence presence;
	void *process; /* if it was found: what its readings need.  Release it with free() */
	char *problem; /* if it is unknown: the words after "process N ".  Likewise */
};

struct runtime {
	const char *flag; /* such as "--python" */
	const char *name; /* such as "Python" */
	const char *dso;  /* of its frames */
	const char *help;

	/* Called again whenever the process has mapped more code, and while it is starting. */
	struct runtime_search (*find)(struct remote_thread thread);

	/* Each thread of the recorder has its own cache, and several may read a process at once. */
	void *(*cache_new)(void);
	void (*cache_free)(void *cache);

	/*
	 * Add the thread's frames, which may be none.  False if its memory makes no sense.  The
	 * caller judges whether the thread stood still.
	 */
	bool (*read)(void *cache, const void *process, const struct sampled_thread *thread,
		     struct named_frames *frames);
};
