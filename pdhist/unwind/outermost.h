/*
 * Deciding whether a stack is whole or cut when its last frame cannot be unwound.  Most outermost
 * frames are marked in their unwind tables.  But start-up code and coroutine entries often have no
 * table, or a return address of 0, and so does code whose callers are only out of reach.
 */
#pragma once

#include "pdhist/cfi/registers.h"
#include "pdhist/unwind/code_analysis.h"

/* The frame that could not be unwound. */
struct last_frame {
	uint64_t pc, sp;
	uint64_t callee; /* an address in the function that it called; 0 if it was interrupted */
	bool has_null_fp;
};

/*
 * For a frame with no unwind table: whether it is an entry point, calls main, or has a null frame
 * pointer.
 */
bool outermost_by_address(struct code_analysis *e, const struct last_frame *frame);

/* Whether makecontext() or the like has put that return address at the top of a new stack. */
bool outermost_is_context_entry(const struct code_analysis *e, uint64_t returns_to, bool has_rule);

bool outermost_is_exec(const struct code_analysis *e, uint64_t address); /* it is in execve() */

enum callers {
	CALLERS_NONE,	/* none, or only the frame with which a C library starts a thread */
	CALLERS_SOME,	/* return addresses, which may be stale */
	CALLERS_CERTAIN /* a return address after a call of this very function */
};

/*
 * Look for return addresses in that many bytes above the frame.  If `decodes` is set, check them
 * against x86-64's call instructions.
 */
enum callers outermost_find_callers(struct code_analysis *e, const struct last_frame *frame,
				    struct unwind_state s, uint64_t bytes, bool decodes);
