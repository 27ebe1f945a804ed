#include "pdhist/unwind/go_frames.h"

#include "pdhist/go/pclntab.h"

/* Registers are by their DWARF numbers. */
static const struct convention {
	uint16_t machine;
	uint8_t sp, link;
	bool pushes; /* a call pushes its return address; else that is at the frame's bottom */
} conventions[] = {
	{ EM_X86_64, 7, 16, true },
	{ EM_386, 4, 8, true },
	{ EM_AARCH64, 31, 30, false },
	{ EM_S390, 15, 14, false },
};

static const struct convention *convention_of(const struct binary *b, const struct arch *arch)
{
	for (size_t n = 0; n < PD_COUNT(conventions); n++)
		if (conventions[n].machine == b->code.header.e_machine &&
		    conventions[n].sp == arch->sp)
			return &conventions[n];
	return NULL;
}

static void add_saved(struct rule_pool *rules, struct unwind_rule *rule, uint8_t target,
		      int32_t offset)
{
	*PD_PUSH(rules->registers) =
	    (struct register_rule){ .target = target, .kind = RECOVER_AT_OFFSET, .offset = offset };
	rule->count++;
}

static bool is_named(const struct go_frame *frame, const char *name)
{
	return strcmp(frame->function, name) == 0;
}

bool go_rule(struct binary *b, uint64_t address, const struct arch *arch, struct rule_pool *rules,
	     struct unwind_rule *rule)
{
	const struct convention *c = convention_of(b, arch);
	struct go_frame frame;

	if (!c || !go_frame_at(b, address, &frame) || frame.size >= STACK_SIZE_MAX)
		return false;

	int32_t word = arch->word_size;
	int32_t height = (int32_t)frame.size + (c->pushes ? word : 0) + arch->cfa_bias;
	int32_t link_at = c->pushes ? -word : -height;
	/* A call from C into Go switches stacks too, but its frame is valid on either. */
	bool callback = is_named(&frame, "runtime.cgocallback");

	*rule = (struct unwind_rule){
		.cfa = { .kind = RECOVER_FROM_REGISTER, .count = c->sp, .offset = height },
		.first = (uint32_t)rules->registers.count,
		.link = c->link,
		/* The scheduler runs on behalf of no goroutine. */
		.outermost = frame.outermost || is_named(&frame, "runtime.mcall"),
		/* These are made to return to an instruction that no call precedes. */
		.signal_frame = callback || is_named(&frame, "runtime.asyncPreempt"),
		.switches = frame.moves_stack && !callback,
	};
	if (c->pushes || frame.size)
		add_saved(rules, rule, c->link, link_at);
	if (arch->fp && frame.size)
		add_saved(rules, rule, arch->fp, link_at - word);
	return true;
}

/*
 * A goroutine's stack may move, so a call of C saves the depth in it, and then the goroutine's
 * descriptor, which has the stack's top.
 */
static bool follow_saved(const struct arch *arch, struct unwind_state s, uint64_t saved,
			 uint64_t *sp)
{
	uint64_t depth, g, top, parked;

	saved += s.registers[arch->sp];
	if (!unwind_read_word(&s, saved, &depth) || !unwind_read_word(&s, saved + 8, &g) ||
	    !unwind_read_word(&s, g + PD_GO_STACK_TOP, &top) ||
	    !unwind_read_word(&s, g + PD_GO_PARKED_SP, &parked))
		return false;
	*sp = top - depth;
	return pd_go_is_parked_at(parked, *sp);
}

bool go_return_from_c(const struct arch *arch, struct unwind_state *s, const char *function,
		      const struct unwind_rule *rule)
{
	enum { X86_64_SP = 7, ABOVE_ARGUMENTS = 40 };
	static const char name[] = "runtime.asmcgocall";     /* ".abi0" may follow */
	bool has_frame = rule->cfa.offset > arch->word_size; /* as in later versions of Go */
	uint64_t sp;

	if (arch->sp != X86_64_SP || strncmp(function, name, sizeof(name) - 1) != 0 ||
	    !((has_frame && follow_saved(arch, *s, 0, &sp)) ||
	      follow_saved(arch, *s, ABOVE_ARGUMENTS, &sp)))
		return false;
	unwind_set_register(s, arch->sp, sp);
	return true;
}

bool go_leave_switch(const struct arch *arch, struct unwind_state *s)
{
	uint64_t record;

	if (!arch->fp || !unwind_get_register(s, arch->fp, &record))
		return false;
	if (arch->follow_frame_pointer(s))
		return true;
	s->cut = false; /* it is on another stack, so a larger dump would not help */
	s->switch_record = record;
	return false;
}

struct pd_items go_callers_after_switch(const struct pd_sample *sample, uint64_t sampled_fp,
					struct unwind_state s)
{
	const struct pd_items *chain = &sample->callchain;
	uint64_t at = 0, record = sampled_fp;

	while (at < chain->count && pd_word(chain, at) != (uint64_t)PERF_CONTEXT_USER)
		at++;
	/*
	 * After the context marker and the sampled address, each frame record gave the chain one
	 * address.  Follow the same records in the dump.
	 */
	for (at += 2; at < chain->count; at++) {
		if (record == s.switch_record)
			return (struct pd_items){ chain->data + 8 * at, chain->count - at };
		if (!unwind_read_word(&s, record, &record))
			break;
	}
	return (struct pd_items){ 0 };
}
