/*
 * HotSpot's frames on x86-64.  A compiled frame is made by "push rbp; sub rsp", and taken down by
 * "add rsp; pop rbp", after which a safepoint poll may come before the return.  The stack pointer
 * is a multiple of 16 at each call, so one that is not shows that a frame is half made, or that
 * code has pushed a register.
 */
#include "pdrecord/java/walk.h"

enum { REGISTER_AX = 0, REGISTER_R13 = 21 };
enum { PUSHES_MAX = 24, SCAN_WORDS = 512, BARRIER_BYTES = 384 };
enum { CALL = 0xe8, CALL_SIZE = 5, CALL_INDIRECT = 0xff, JUMP = 0xe9, JUMP_SHORT = 0xeb };
enum { POP = 0x58, POP_RBP = 0x5d, HIGH_REGISTER = 0x41 };

const bool java_knows_machine = true;

/* The tables lack these.  JDK 9 put the class's mirror after the method. */
struct interpreter_slots java_interpreter_slots(const struct jvm *vm)
{
	return vm->version == 8 ? (struct interpreter_slots){ -1, -3, -6, -7 }
				: (struct interpreter_slots){ -1, -3, -7, -8 };
}

/* What a call just before pc leads to: its target, UINT64_MAX if that is in a register, or 0. */
static uint64_t target_of_call(struct java_walk *w, uint64_t pc)
{
	unsigned char code[CALL_SIZE];

	view_read(w->memory, pc - sizeof(code), code, sizeof(code));
	if (code[3] == CALL_INDIRECT && code[4] >> 3 == 0xd0 >> 3)
		return UINT64_MAX;
	return code[0] == CALL ? pc + (uint64_t)(int64_t)(int32_t)pd_load32(code + 1) : 0;
}

bool java_follows_call(struct java_walk *w, uint64_t pc)
{
	return target_of_call(w, pc);
}

/*
 * C1 puts the arguments of some stubs below its frame, and takes them off right after the call: by
 * two pops after the check of a subtype, and by "add rsp, N" after a barrier of ZGC.
 */
uint64_t java_popped_at(struct java_walk *w, uint64_t pc)
{
	unsigned char code[5];
	uint64_t popped = 0;

	view_read(w->memory, pc, code, sizeof(code));
	if (!memcmp(code, "\x48\x83\xc4", 3))
		return code[4] == POP_RBP ? 0 : code[3];
	for (size_t at = 0; popped < 16 && code[at] != POP_RBP; at++, popped += 8) {
		at += code[at] == HIGH_REGISTER;
		if (code[at] >> 3 != POP >> 3)
			break;
	}
	return popped;
}

/* The barrier at a method's entry pushes -1 before it makes its frame. */
struct frame_registers java_caller_of_stub(struct java_walk *w, uint64_t fp)
{
	struct frame_registers caller = sampled_caller(w->thread, fp, w->stack_base);

	if (caller.pc == UINT64_MAX) {
		caller.pc = java_stack_word(w, caller.sp);
		caller.sp += 8;
	}
	return caller;
}

/*
 * Guess that the return address is at `slot`.  The caller's rbp is below it, or still in the
 * register; `is_saved` says which to try first.
 */
static bool try_slot(struct java_walk *w, struct java_site *top, uint64_t start, uint64_t slot,
		     bool is_saved, enum callee callee)
{
	uint64_t pc = java_stack_word(w, slot), saved = java_stack_word(w, slot - 8),
		 live = sampled_registers(w->thread).fp;

	return java_try_caller(w, top, start,
			       (struct frame_registers){ pc, slot + 8, is_saved ? saved : live },
			       callee) ||
	       (saved != live &&
		java_try_caller(w, top, start,
				(struct frame_registers){ pc, slot + 8, is_saved ? live : saved },
				callee));
}

/* Whether the instruction at pc is "sub rsp, N" or "mov rbp, rsp", which follow the push of rbp. */
static bool follows_push(const unsigned char code[3])
{
	return !memcmp(code, "\x48\x83\xec", 3) || !memcmp(code, "\x48\x81\xec", 3) ||
	       !memcmp(code, "\x48\x8b\xec", 3) || !memcmp(code, "\x48\x89\xe5", 3);
}

/*
 * A method's stubs for its own calls run on the callee's behalf, so its frame is then the caller.
 */
static bool guess_in_method(struct java_walk *w, struct java_site *top)
{
	struct frame_registers at = sampled_registers(w->thread);
	uint64_t slot = at.sp + top->frame_size - 8;
	unsigned char code[3];

	view_read(w->memory, at.pc, code, sizeof(code));
	if (top->in_stubs && java_stack_word(w, at.sp) - top->blob < at.pc - top->blob &&
	    try_slot(w, NULL, at.sp, at.sp, false, CALLEE_JAVA))
		return true;
	if ((at.sp % 16 || !top->frame_size) && try_slot(w, top, at.sp, at.sp, false, CALLEE_JAVA))
		return true;
	if (at.sp % 16 == 0 && (code[0] == POP_RBP || (top->in_prologue && follows_push(code))) &&
	    try_slot(w, top, at.sp, at.sp + 8, true, CALLEE_JAVA))
		return true;

	uint64_t popped = java_popped_at(w, at.pc + (code[0] == CALL ? CALL_SIZE : 0));

	for (uint64_t pushed = popped + (at.sp + popped) % 16; pushed <= 8 * (uint64_t)PUSHES_MAX;
	     pushed += 16)
		if (try_slot(w, top, at.sp, slot + pushed, !top->in_prologue, CALLEE_JAVA))
			return true;
	/* An intrinsic that takes more room keeps the old stack pointer in a register. */
	for (unsigned n = 0; n < REGISTERS_MAX; n++)
		if (w->thread->registers[n] - at.sp - 1 < 8 * (uint64_t)SCAN_WORDS &&
		    try_slot(w, top, at.sp, w->thread->registers[n] + top->frame_size - 8, true,
			     CALLEE_JAVA))
			return true;
	return false;
}

/*
 * Between a call and the callee's first bytecode, the arguments are moved about.  The caller's
 * stack pointer is then in r13, and the return address on the stack or in rax.
 */
static bool guess_in_transit(struct java_walk *w, struct java_site *top)
{
	struct frame_registers at = sampled_registers(w->thread);
	uint64_t sp = w->thread->registers[REGISTER_R13];
	const struct frame_registers guesses[] = {
		{ java_stack_word(w, at.sp), sp, at.fp },
		{ w->thread->registers[REGISTER_AX], sp, at.fp },
		{ java_stack_word(w, at.sp + 8), sp, at.fp },
		{ at.fp < sp ? java_stack_word(w, at.fp + 8) : 0, sp, java_stack_word(w, at.fp) },
	};

	for (size_t n = 0; sp >= at.sp && sp < w->stack_base && n < PD_COUNT(guesses); n++)
		if (java_try_caller(w, top, at.sp, guesses[n], CALLEE_JAVA))
			return true;
	return false;
}

/* Whether a return address lies between sp and rbp, which is then not the innermost frame's. */
static bool hides_frames(struct java_walk *w, struct frame_registers at)
{
	if (at.fp - at.sp > 8 * (uint64_t)SCAN_WORDS)
		return true;
	for (uint64_t slot = at.sp + 16; slot < at.fp; slot += 8)
		if (jvm_heap_of(w->vm, java_stack_word(w, slot)))
			return true;
	return false;
}

/* A frame that is being filled has its caller's stack pointer first, and its bcp only later. */
static bool guess_in_new_frame(struct java_walk *w, struct java_site *top)
{
	struct interpreter_slots slots = java_interpreter_slots(w->vm);
	struct frame_registers at = sampled_registers(w->thread);
	struct frame_registers caller = { java_stack_word(w, at.fp + 8),
					  java_stack_word(w,
							  at.fp - 8 * (uint64_t)-slots.sender_sp),
					  java_stack_word(w, at.fp) };

	return at.fp - at.sp < 8 * (uint64_t)-slots.bcp && caller.sp > at.fp &&
	       java_try_caller(w, top, at.sp, caller, CALLEE_JAVA);
}

/* While bytecode runs, r13 points at it. */
static bool guess_in_interpreter(struct java_walk *w, struct java_site *top)
{
	struct frame_registers at = sampled_registers(w->thread);
	uint64_t bcp = w->thread->registers[REGISTER_R13];

	if (java_bci(w, at.fp, bcp) >= 0 && !hides_frames(w, at) &&
	    java_try_interpreted(w, at, bcp))
		return true;
	return guess_in_transit(w, top) || guess_in_new_frame(w, top) ||
	       (!hides_frames(w, at) && java_try_interpreted(w, at, 0)) ||
	       try_slot(w, top, at.sp, at.sp, false, CALLEE_JAVA);
}

/* The call's target if that word of the stack is a return address into generated code; else 0. */
static uint64_t target_at(struct java_walk *w, uint64_t slot)
{
	uint64_t pc = java_stack_word(w, slot);

	return jvm_heap_of(w->vm, pc) ? target_of_call(w, pc) : 0;
}

/*
 * A stub's frame holds little but what it has pushed, and then its return address.  One that was
 * entered by a jump or a trap has none, and the next would skip a frame.  So would any call through
 * a register that lies beyond a call of the stub itself.
 */
static bool guess_in_stub(struct java_walk *w, struct java_site *top)
{
	uint64_t sp = sampled_registers(w->thread).sp, fp = sampled_registers(w->thread).fp;
	uint64_t size = jvm_get(w->memory, w->vm, JVM_BLOB_SIZE, top->blob);
	bool has_met_own = target_at(w, sp) - top->blob < size;
	/* While a frame is taken down, only rbp still says where it ends. */
	uint64_t end = fp - sp < top->frame_size ? fp + 16 : sp + top->frame_size;

	if (try_slot(w, top, sp, sp, false, CALLEE_OTHER) ||
	    (top->frame_size && !top->in_prologue &&
	     try_slot(w, top, sp, end - 8, true, CALLEE_OTHER)) ||
	    guess_in_transit(w, top))
		return true;
	for (uint64_t slot = sp + 8; slot < sp + 8 * (uint64_t)SCAN_WORDS; slot += 8) {
		uint64_t target = target_at(w, slot);
		bool is_own = target - top->blob < size;

		if ((is_own || (target == UINT64_MAX && !has_met_own)) &&
		    try_slot(w, top, sp, slot, true, CALLEE_OTHER))
			return true;
		has_met_own |= is_own;
	}
	return false;
}

/*
 * A collector's barrier saves registers below its method's frame before it calls C, and ends with
 * "add rsp, N; jmp".  This is N for the call that returns to pc, or 0 if there is no such ending.
 */
static uint64_t saved_by_barrier(struct java_walk *w, uint64_t pc)
{
	unsigned char code[BARRIER_BYTES];

	view_read(w->memory, pc, code, sizeof(code));
	for (const unsigned char *at = code; at + 8 <= code + sizeof(code); at++) {
		bool is_short = !memcmp(at, "\x48\x83\xc4", 3);

		if (!is_short && memcmp(at, "\x48\x81\xc4", 3) != 0)
			continue;

		unsigned char next = at[is_short ? 4 : 7];

		return next != JUMP && next != JUMP_SHORT ? 0
		       : is_short			  ? at[3]
							  : pd_load32(at + 3);
	}
	return 0;
}

/*
 * Java calls some C functions, such as the clock, without telling the VM.  A native method always
 * tells it, so a return address into one is stale.
 */
static bool guess_in_leaf(struct java_walk *w)
{
	uint64_t sp = sampled_registers(w->thread).sp;

	for (uint64_t slot = sp; slot < sp + 8 * (uint64_t)SCAN_WORDS; slot += 8) {
		uint64_t pc = java_stack_word(w, slot), target = target_at(w, slot);

		if (!target || jvm_heap_of(w->vm, target))
			continue;

		struct java_site *site = java_site_at(&w->code, w->memory, w->vm, pc, true);

		if (!site || (site->is_native && java_site_holds(w->memory, w->vm, site)))
			continue;

		bool is_thawing = site->kind == SITE_CONTINUATION;
		uint64_t saved = saved_by_barrier(w, pc);
		struct frame_registers method = { pc, slot + 8 + saved, 0 };

		if ((saved && java_try_caller(w, NULL, slot + 8, method, CALLEE_OTHER)) ||
		    try_slot(w, NULL, slot + 8, slot, true, CALLEE_OTHER))
			return true;
		if (is_thawing)
			break;
	}
	return false;
}

bool java_guess_callers(struct java_walk *w, struct java_site *top)
{
	if (!top)
		return guess_in_leaf(w);
	if (java_is_interpreter(w, sampled_registers(w->thread).pc))
		return guess_in_interpreter(w, top);
	return top->kind == SITE_METHOD ? guess_in_method(w, top)
					: top->kind != SITE_CONTINUATION && guess_in_stub(w, top);
}
