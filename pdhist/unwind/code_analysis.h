/* Checks of a guessed frame against a process's x86-64 machine code.  The results are cached. */
#pragma once

#include "pdhist/cfi/registers.h"
#include "pdhist/symbol/resolver.h"
#include "pdhist/unwind/x86_decode.h"

struct code_analysis { /* set resolver and space, and zero the rest */
	struct resolver *resolver;
	const struct address_space *space;
	struct cache_entry *cache;
	struct pd_buffer code;
};

/* The frame of the function that holds address; all zero if its code cannot be read. */
struct x86_frame code_frame_layout(struct code_analysis *e, uint64_t address);

/* Where the function that holds address begins, on any machine; 0 if there is none. */
uint64_t code_function_start(const struct code_analysis *e, uint64_t address);

enum call_match {
	CALL_NONE,	/* no call precedes the return address */
	CALL_ELSEWHERE, /* a call does, but it cannot lead to the function */
	CALL_POSSIBLE,	/* the call's target is not known */
	CALL_CERTAIN,	/* it calls the function, its PLT stub, or one that jumps to it */
};

/* Whether the call before returns_to can have led to the function that holds callee. */
enum call_match code_match_call(struct code_analysis *e, uint64_t returns_to, uint64_t callee);

void code_analysis_clear(struct code_analysis *e); /* drop the cache, and free the memory */

enum trial_step { TRIAL_CALLER, TRIAL_OUTERMOST, TRIAL_FAILED };

/* Moves s to its caller's frame, as the unwinder would; *exact is set if pc was interrupted. */
struct stepper {
	enum trial_step (*step)(void *context, struct unwind_state *s, bool *exact);
	void *context;
};

/*
 * Find x86-64's frame pointer, which /proc does not give for a blocked thread, and set it in s.
 * The function's prologue tells where it points, unless the frame has grown since.  Then the dump
 * is searched, where stale frames of earlier calls can look like live ones.  False if there is no
 * single answer; s->cut then says whether the frame is larger than the dump.
 */
bool fp_search(struct code_analysis *e, struct stepper stepper, struct unwind_state *s, bool exact);
