#include "pdhist/unwind/arch.h"

#include <sys/utsname.h>

/* A frame pointer points at a frame record: the caller's frame pointer, then the return address. */
static bool follow_record(struct unwind_state *s, unsigned sp, unsigned fp)
{
	uint64_t record, caller;

	if (!unwind_get_register(s, fp, &record) || record < s->registers[sp] ||
	    record % s->word_size || !unwind_read_word(s, record, &caller) ||
	    !unwind_read_word(s, record + s->word_size, &s->pc))
		return false;
	s->valid = 0;
	unwind_set_register(s, fp, caller);
	unwind_set_register(s, sp, record + 2 * (uint64_t)s->word_size);
	return true;
}

static bool follow_x86_64(struct unwind_state *s)
{
	return follow_record(s, 7, 6);
}

static bool follow_i386(struct unwind_state *s)
{
	return follow_record(s, 4, 5);
}

/* The record may stand anywhere in its frame, so the stack pointer is only a lower bound. */
static bool follow_arm64(struct unwind_state *s)
{
	bool ok = follow_record(s, 31, 29);

	s->valid &= ~(1U << 31);
	return ok;
}

/* With -mbackchain, a frame starts with its caller's address, where %r14 is saved. */
static bool follow_s390x(struct unwind_state *s)
{
	enum { SP = 15, SAVED_LINK = 112 };
	uint64_t caller;

	if (!unwind_read_word(s, s->registers[SP], &caller) || caller <= s->registers[SP] ||
	    !unwind_read_word(s, caller + SAVED_LINK, &s->pc))
		return false;
	s->valid = 0;
	unwind_set_register(s, SP, caller);
	return true;
}

/*
 * arm64's signal trampoline has no rules.  The kernel saves x0 to x30, sp and pc above it, and
 * copies x29 and x30 to a frame record, which shows that this is such a frame.
 */
static bool leave_arm64_signal(struct unwind_state *s)
{
	enum { SAVED = 312, FP = 29, LR = 30, SP = 31, PC = 32 };
	uint64_t saved[PC + 1], record, fp, lr;

	for (uint64_t n = 0; n <= PC; n++)
		if (!unwind_read_word(s, s->registers[SP] + SAVED + 8 * n, &saved[n]))
			return false;
	if (!unwind_get_register(s, FP, &record) || !unwind_read_word(s, record, &fp) ||
	    !unwind_read_word(s, record + 8, &lr) || fp != saved[FP] || lr != saved[LR])
		return false;
	for (unsigned n = 0; n < PC; n++)
		unwind_set_register(s, n, saved[n]);
	s->pc = saved[PC];
	return true;
}

static const struct arch x86_64 = {
	.word_size = 8,
	.nr_registers = 17,
	.sp = 7,
	.fp = 6,
	.finds_fp = true,
	.walks_quickly = true,
	.sampled_pc = 8,
	.sampled = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	.follow_frame_pointer = follow_x86_64,
};

static const struct arch x86_32 = {
	.word_size = 4,
	.nr_registers = 9,
	.sp = 4,
	.sampled_pc = 8,
	.sampled = { 0, 2, 3, 1, 7, 6, 4, 5, 8 },
	.follow_frame_pointer = follow_i386,
};

static const struct arch arm64 = {
	.word_size = 8,
	.nr_registers = 32,
	.sp = 31,
	.fp = 29,
	.sampled_pc = 32,
	.link = 30,
	.signs = true,
	.sampled = { 0,	 1,  2,	 3,  4,	 5,  6,	 7,  8,	 9,  10, 11, 12, 13, 14, 15,
		     16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
	.follow_frame_pointer = follow_arm64,
	.leave_signal_frame = leave_arm64_signal,
};

/* Leaf functions keep general registers in floating-point ones, which DWARF numbers oddly. */
static const struct arch s390x = {
	.word_size = 8,
	.nr_registers = 32,
	.sp = 15,
	.sampled_pc = 33,
	.cfa_bias = 160,
	.sampled = { 0,	 1,  2,	 3,  4,	 5,  6,	 7,  8,	 9,  10, 11, 12, 13, 14, 15,
		     16, 18, 20, 22, 17, 19, 21, 23, 24, 26, 28, 30, 25, 27, 29, 31 },
	.follow_frame_pointer = follow_s390x,
};

const struct arch *arch_find(const struct pd_meta *meta, uint64_t abi)
{
	const char *name = pd_feature_text(meta, PD_FEATURE_ARCH);
	bool wide = abi == PERF_SAMPLE_REGS_ABI_64;
	struct utsname here;

	if (!*name && uname(&here) == 0)
		name = here.machine;
	if (strncmp(name, "x86", 3) == 0 ||
	    (name[0] == 'i' && name[1] && strcmp(name + 2, "86") == 0))
		return wide ? &x86_64 : &x86_32;
	if (wide && (strncmp(name, "aarch64", 7) == 0 || strcmp(name, "arm64") == 0))
		return &arm64;
	return wide && strncmp(name, "s390", 4) == 0 ? &s390x : NULL;
}
