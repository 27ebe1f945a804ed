/*
 * Unwinding Go's frames, and its stack switches.  C code and parts of the runtime run on the
 * thread's own stack, and a dump of that seldom reaches the goroutine's.  The frame pointer leads
 * from one stack to the other.  So do the values that a call of C saves, if the recorder has read
 * the goroutine's stack.
 */
#pragma once

#include "pdhist/elf/binary.h"
#include "pdhist/unwind/arch.h"

/* As cfi_find_rule(), from Go's tables.  False if no Go function is at address. */
bool go_rule(struct binary *b, uint64_t address, const struct arch *arch, struct rule_pool *rules,
	     struct unwind_rule *rule);

/*
 * For a caller's frame whose rule says `switches`: if it is the function that calls C, move sp to
 * the goroutine's stack, where the rule is valid.
 */
bool go_return_from_c(const struct arch *arch, struct unwind_state *s, const char *function,
		      const struct unwind_rule *rule);

/*
 * Unwind a frame whose rule says `switches`.  If the dump lacks the other stack, this sets
 * s->switch_record.
 */
bool go_leave_switch(const struct arch *arch, struct unwind_state *s);

/*
 * The return addresses from s->switch_record on, from the kernel's call chain, which began at
 * sampled_fp.  There are none if the sample has no such chain, or if it does not get there.
 */
struct pd_items go_callers_after_switch(const struct pd_sample *sample, uint64_t sampled_fp,
					struct unwind_state s);
