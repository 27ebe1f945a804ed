/*
 * Walking a thread's Java frames.  At a call, a frame's size is known.  At an interrupted
 * instruction it is not, so a file for each machine makes guesses at the caller.  A guess is taken
 * only if the walk from there reaches the end, with every step proved on the way.
 */
#pragma once

#include "pdrecord/java/code_cache.h"

/* What a frame's callee was, which decides how its return address is proved. */
enum callee {
	CALLEE_JAVA,  /* the VM must have a record of the call */
	CALLEE_OTHER, /* a stub or C, for which it need have none */
};

struct java_frame {
	struct java_site *site; /* NULL if it is interpreted, and then: */
	uint64_t method, bcp;
	uint64_t anchor;
};

struct java_walk { /* zero it to begin */
	struct code_cache code;
	PD_ARRAY(struct java_frame) frames;
	PD_ARRAY(struct java_scope) interpreted;

	/* Of the reading at hand. */
	const struct jvm *vm;
	const struct sampled_thread *thread;
	struct view *memory;
	struct named_frames *named;
	uint64_t java_thread, stack_base, interpreter_size;
	size_t steps_left;
	bool may_be_freezing; /* frames may then be both on the stack and in the heap */
};

/* The thread's frames.  java_thread is the VM's object for it. */
void java_walk_thread(struct java_walk *w, const struct jvm *vm,
		      const struct sampled_thread *thread, uint64_t java_thread,
		      struct named_frames *named);
void java_walk_free(struct java_walk *w);

/* For the machine's file, and for continuations. */

static inline bool java_is_interpreter(const struct java_walk *w, uint64_t pc)
{
	return pc - w->vm->interpreter < w->interpreter_size;
}

bool java_may_step(struct java_walk *w); /* to one more frame, within the limits */

uint64_t java_stack_word(struct java_walk *w, uint64_t address); /* 0 if it is not on the stack */

/* Where the interpreted frame at fp is in its bytecode, if bcp points there; else negative. */
int32_t java_bci(struct java_walk *w, uint64_t fp, uint64_t bcp);

/*
 * Try a guess at the caller of `top`, which may be NULL, and whose frame begins at `start`.  True
 * if it holds, and the frames have then been named.
 */
bool java_try_caller(struct java_walk *w, struct java_site *top, uint64_t start,
		     struct frame_registers caller, enum callee callee);

/* The same for an interpreted frame that was interrupted.  bcp is its register, or 0. */
bool java_try_interpreted(struct java_walk *w, struct frame_registers at, uint64_t bcp);

/* From the machine's file. */

extern const bool java_knows_machine;

/* The places in an interpreted frame, in words from its frame pointer. */
struct interpreter_slots {
	int sender_sp, method, locals, bcp;
};

struct interpreter_slots java_interpreter_slots(const struct jvm *vm);

bool java_follows_call(struct java_walk *w, uint64_t pc);

/* The bytes that a method's code at pc is about to pop, and that lie below its frame. */
uint64_t java_popped_at(struct java_walk *w, uint64_t pc);

/* For a stub whose blob gives no size of frame. */
struct frame_registers java_caller_of_stub(struct java_walk *w, uint64_t fp);

/* Guess at the callers of a thread that the VM has no last frame for.  False if no guess holds. */
bool java_guess_callers(struct java_walk *w, struct java_site *top);
