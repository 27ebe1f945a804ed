#include "pdhist/unwind/unwinder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/message.h"
#include "common/record/timing.h"
#include "pdhist/cfi/interpreter.h"
#include "pdhist/unwind/code_analysis.h"
#include "pdhist/unwind/go_frames.h"
#include "pdhist/unwind/outermost.h"

enum { RULES_MAX = 250000, READ_AHEAD = 1536, SIGNAL_FRAME_MAX = 16 << 10, NEAR_CALLERS = 2048 };
enum { STRAY_MAX = 6 };
enum { DUMP_FRAMES_MAX = 16384, FRAME_MIN = 4 }; /* these limits end a cycle of signal frames */

void unwinder_clear(struct unwinder *u)
{
	quick_unwinder_clear(&u->quick);
	code_analysis_clear(&u->analysis);
	while (u->rule_maps.count)
		pd_map_free(&u->rule_maps.items[--u->rule_maps.count], free);
	u->used = u->rules.registers.count = u->rules.operations.count = 0;
}

static const struct unwind_rule *rule_at(struct unwinder *u, struct dso *dso, uint64_t offset)
{
	while (u->rule_maps.count <= dso->number)
		*PD_PUSH(u->rule_maps) = (struct pd_map){ 0 };

	struct unwind_rule *rule = pd_map_get(&u->rule_maps.items[dso->number], offset);

	if (rule)
		return rule;
	rule = pd_alloc(1, sizeof(*rule));
	rule->known = find_rule(u->resolver, dso, offset, u->arch, &u->rules, rule);
	pd_map_set(&u->rule_maps.items[dso->number], offset, rule);
	u->used++;
	return rule;
}

static inline bool recover(const struct unwinder *u, struct unwind_state *s,
			   const struct register_rule *how, uint64_t cfa, uint64_t *value)
{
	if (how->kind == RECOVER_AT_OFFSET)
		return unwind_read_word(s, cfa + (uint64_t)how->offset, value);
	if (how->kind == RECOVER_FROM_REGISTER) {
		bool ok = unwind_get_register(s, how->count, value);

		*value += (uint64_t)how->offset;
		return ok;
	}
	return expression_evaluate(s, u->rules.operations.items + how->offset, how->count, cfa,
				   value) &&
	       (how->kind == RECOVER_EXPRESSION || unwind_read_word(s, *value, value));
}

static bool apply(const struct unwinder *u, struct unwind_state *s, const struct unwind_rule *rule,
		  uint64_t cfa)
{
	const struct register_rule *all = u->rules.registers.items;
	uint64_t values[REGISTERS_MAX];
	uint32_t found = 0;

	/* Compute all the values from the old registers before replacing any. */
	for (unsigned n = 0; n < rule->count; n++) {
		const struct register_rule *how = &all[rule->first + n];

		values[n] = 0;
		if (how->target != u->arch->sp || rule->signal_frame)
			found |= (uint32_t)recover(u, s, how, cfa, &values[n]) << n;
	}
	unwind_set_register(s, u->arch->sp, cfa - u->arch->cfa_bias);
	for (unsigned n = 0; n < rule->count; n++) {
		const struct register_rule *how = &all[rule->first + n];
		/* An epilogue's rules still list what it has popped, below the dump. */
		bool popped = how->kind == RECOVER_AT_OFFSET && cfa >= s->dump_start &&
			      cfa + (uint64_t)how->offset < s->dump_start;

		if (found >> n & 1)
			unwind_set_register(s, how->target, values[n]);
		else if (how->target != u->arch->sp && !popped)
			s->valid &= ~(1U << how->target);
	}
	return unwind_get_register(s, rule->link, &s->pc);
}

/*
 * A pointer signature fills the bits above the address, and no record says how wide addresses are.
 * Nothing is mapped above the true width, so the widest address that is mapped is the right one.
 */
static uint64_t without_signature(const struct address_space *space, uint64_t address)
{
	static const uint8_t widths[] = { 52, 48, 47, 42, 39, 36 };

	for (size_t n = 0; n < PD_COUNT(widths); n++) {
		uint64_t plain = address & ((UINT64_C(1) << widths[n]) - 1);

		if (space_find(space, plain - 1)->dso)
			return plain;
	}
	return address & ((UINT64_C(1) << 48) - 1);
}

static inline void strip_pc(const struct unwinder *u, struct unwind_state *s,
			    const struct address_space *space)
{
	if (u->arch->word_size == 4)
		s->pc = (uint32_t)s->pc;
	else if (u->arch->signs && s->pc - u->map->start >= u->map->size)
		s->pc = without_signature(space, s->pc);
}

static const struct symbol *symbol_at(struct unwinder *u, const struct map *map, uint64_t address)
{
	const struct binary *b = resolver_binary(u->resolver, map->dso);

	return symtab_find(&b->symtab, binary_address(b, address + map->delta));
}

/*
 * The caller of the function that was interrupted at pc, if only the link register has it; else 0.
 * `recorded` is the return address in the next frame record.
 */
static uint64_t caller_in_link(struct unwinder *u, const struct address_space *space, uint64_t pc,
			       uint64_t link, uint64_t recorded)
{
	uint64_t caller = without_signature(space, link);
	const struct map *here = space_find(space, pc), *there = space_find(space, caller - 1);

	if (!here->dso || !there->dso || caller == without_signature(space, recorded))
		return 0;

	const struct unwind_rule *rule = rule_at(u, here->dso, pc + here->delta);

	for (unsigned n = 0; rule->known && n < rule->count; n++)
		if (u->rules.registers.items[rule->first + n].target == u->arch->link)
			return 0;
	if (rule->known)
		return rule->outermost ? 0 : caller;

	/*
	 * There is no rule.  If the function has made a call, the link register points into the
	 * function itself.
	 */
	if (here->dso != there->dso)
		return caller;

	const struct symbol *callee = symbol_at(u, here, pc);

	return callee && callee != symbol_at(u, there, caller - 1) ? caller : 0;
}

/* Leave an interrupted function that has no rules and no frame record.  It may have moved sp. */
static bool follow_link(struct unwinder *u, struct unwind_state *s,
			const struct address_space *space)
{
	struct unwind_state next = *s;
	uint64_t link;

	if (!unwind_get_register(s, u->arch->link, &link))
		return false;
	link = caller_in_link(u, space, s->pc, link,
			      u->arch->follow_frame_pointer(&next) ? next.pc : 0);
	if (!link)
		return false;
	s->pc = link;
	s->valid &= ~(1U << u->arch->link | 1U << u->arch->sp);
	return true;
}

static bool is_generated(const struct dso *dso)
{
	return dso && dso->kind == DSO_JIT;
}

/*
 * With -X perf, Python calls its interpreter through generated stubs.  On x86-64 they have no
 * rules, and before 3.14 no frame pointer; all that they push is one word.
 */
static bool leave_python_stub(struct unwinder *u, struct unwind_state *s,
			      const struct address_space *space)
{
	const struct map *map = space_find(space, u->callee);
	uint64_t sp = s->registers[u->arch->sp], fp;

	if (u->arch->link || !u->arch->fp || s->word_size != 8 || !map->dso ||
	    map->dso->kind != DSO_FILE || (unwind_get_register(s, u->arch->fp, &fp) && fp == sp))
		return false;

	const struct symbol *callee = symbol_at(u, map, u->callee);

	if (!callee || strncmp(callee->name, "_PyEval_EvalFrameDefault", 24) != 0 ||
	    !unwind_read_word(s, sp + 8, &s->pc))
		return false;
	unwind_set_register(s, u->arch->sp, sp + 16);
	return true;
}

/* Move sp from the thread's stack to the goroutine's, if this is the frame that has called C. */
static bool return_from_c(struct unwinder *u, struct unwind_state *s,
			  const struct unwind_rule *rule, uint64_t address)
{
	const struct symbol *function = s->deep ? symbol_at(u, u->map, address) : NULL;

	return function && go_return_from_c(u->arch, s, function->name, rule);
}

/* Whether the dump has its full size.  The rest of the record may take a little of that. */
static bool is_full(const struct unwinder *u, const struct unwind_state *s)
{
	return s->dump.count >= u->dump_size - u->dump_size / 32;
}

/*
 * If s is in a runtime's generated code, move it to the native frame that has called that.  Such
 * code may have pushed more since the runtime noted where its frames begin.
 */
static bool leave_generated_range(const struct unwinder *u, struct unwind_state *s,
				  const struct address_space *space)
{
	uint64_t sp = s->registers[u->arch->sp];

	for (size_t n = 0; u->runtime && n < u->runtime->ranges.count; n++) {
		const struct pd_generated_range *range = &u->runtime->ranges.items[n];

		if (sp >= range->sp ||
		    (sp < range->start && !is_generated(space_find(space, s->pc)->dso)))
			continue;
		s->valid = 0;
		s->only_sp_and_pc = false;
		s->pc = range->pc;
		unwind_set_register(s, u->arch->sp, range->sp);
		if (u->arch->fp)
			unwind_set_register(s, u->arch->fp, range->fp);
		return true;
	}
	return false;
}

/* Move s to the caller's frame.  *exact says that pc was interrupted, and is no return address. */
static bool step(struct unwinder *u, struct unwind_state *s, const struct address_space *space,
		 bool *exact)
{
	const struct arch *arch = u->arch;
	uint64_t pc = s->pc, sp = s->registers[arch->sp], address = pc - !*exact;

	if (address - u->map->start >= u->map->size) /* most calls stay within a binary */
		u->map = space_find(space, address);

	const struct map *map = u->map;
	const struct unwind_rule *rule =
	    dso_has_code(map->dso) ? rule_at(u, map->dso, address + map->delta) : NULL;
	bool returned_to_vdso = !*exact && map->dso && map->dso->path[0] == '[';
	bool known = rule && rule->known, ok;
	uint64_t cfa;

	s->cut = s->below = u->by_rule = false;
	if (returned_to_vdso && arch->leave_signal_frame && arch->leave_signal_frame(s)) {
		ok = *exact = true;
	} else if (known && !rule->outermost && rule->switches) {
		if (!*exact && return_from_c(u, s, rule, address)) {
			sp = s->floor = s->registers[arch->sp];
			ok = apply(u, s, rule, sp + (uint64_t)rule->cfa.offset);
		} else {
			ok = go_leave_switch(arch, s);
		}
		*exact = false;
		ok = ok && space_find(space, s->pc)->dso;
	} else if (known && !rule->outermost && recover(u, s, &rule->cfa, 0, &cfa)) {
		*exact = rule->signal_frame;
		ok = u->by_rule = apply(u, s, rule, cfa);
		strip_pc(u, s, space);
	} else if (s->cut || (known && rule->outermost)) {
		return false;
	} else { /* no rule, or one that needs a register that was not sampled, such as VG */
		ok = (*exact && u->arch->link && follow_link(u, s, space)) ||
		     (!*exact && is_generated(map->dso) && leave_python_stub(u, s, space)) ||
		     arch->follow_frame_pointer(s);
		*exact = false;
		strip_pc(u, s, space);
		ok = ok && space_find(space, s->pc)->dso;
		/* Unless the dump is full, that was probably no frame pointer. */
		s->cut &= is_full(u, s);
	}
	u->callee = address;
	/* A handler may run on another stack; otherwise each step must make progress. */
	return ok && s->pc &&
	       (*exact || s->registers[arch->sp] > sp ||
		(s->registers[arch->sp] == sp && s->pc != pc));
}

static const struct unwind_rule *rule_of(struct unwinder *u, const struct address_space *space,
					 uint64_t address)
{
	const struct map *map = space_find(space, address);
	const struct unwind_rule *rule =
	    dso_has_code(map->dso) ? rule_at(u, map->dso, address + map->delta) : NULL;

	return rule && rule->known ? rule : NULL;
}

static enum trial_step trial_step(void *unwinder, struct unwind_state *s, bool *exact)
{
	struct unwinder *u = unwinder;
	const struct unwind_rule *rule = rule_of(u, u->analysis.space, s->pc - !*exact);

	if (rule && rule->outermost)
		return TRIAL_OUTERMOST;
	return step(u, s, u->analysis.space, exact) ? TRIAL_CALLER : TRIAL_FAILED;
}

/* Find the frame pointer, if this frame's rule needs it and it is unknown.  False if that fails. */
static bool complete_registers(struct unwinder *u, struct unwind_state *s,
			       const struct address_space *space, bool exact)
{
	const struct unwind_rule *rule = rule_of(u, space, s->pc - !exact);
	uint64_t value, callee = u->callee;

	s->cut = false;
	if (!u->arch->finds_fp || unwind_get_register(s, u->arch->fp, &value) || !rule ||
	    rule->outermost || recover(u, s, &rule->cfa, 0, &value))
		return true;
	u->analysis.resolver = u->resolver;
	u->analysis.space = space;

	bool found = fp_search(&u->analysis, (struct stepper){ trial_step, u }, s, exact);

	u->callee = callee;
	return found;
}

/*
 * Whether callers lie beyond a frame whose table gave the return address 0, which is also how a
 * coroutine's stack ends.
 */
static bool hides_callers(struct unwinder *u, const struct unwind_state *s,
			  const struct unwind_rule *rule, const struct last_frame *last)
{
	/* The CFI of assembly code often claims that it has no frame, even when it has. */
	bool is_frameless = rule->cfa.kind == RECOVER_FROM_REGISTER &&
			    rule->cfa.count == u->arch->sp &&
			    rule->cfa.offset <= s->word_size + u->arch->cfa_bias;

	return outermost_find_callers(&u->analysis, last, *s, NEAR_CALLERS, u->arch->finds_fp) >=
	       (is_frameless ? CALLERS_SOME : CALLERS_CERTAIN);
}

/* Past a coroutine's entry, a walk may stray for a few frames before it fails. */
static bool has_passed_entry(struct unwinder *u, const struct pd_buffer *words)
{
	const struct pd_items chain = { words->data, words->size / 8 };

	for (uint64_t n = chain.count - 1;
	     n + STRAY_MAX >= chain.count && pd_word(&chain, n - 1) != (uint64_t)PERF_CONTEXT_USER;
	     n--) {
		uint64_t word = pd_word(&chain, n);

		if (outermost_is_context_entry(&u->analysis, word,
					       rule_of(u, u->analysis.space, word - 1)))
			return true;
	}
	return false;
}

/*
 * Decide whether the stack is whole at its last frame, or why it is cut.  by_rule says that a rule
 * led to that frame.
 */
static enum cut classify_end(struct unwinder *u, const struct unwind_state *s,
			     const struct address_space *space, const struct last_frame *last,
			     bool by_rule, const struct pd_buffer *words)
{
	uint64_t address = last->pc - (last->callee != 0);
	const struct unwind_rule *rule = rule_of(u, space, address);
	const struct dso *dso = space_find(space, address)->dso;

	u->analysis.resolver = u->resolver;
	u->analysis.space = space;
	if (rule ? rule->outermost : outermost_by_address(&u->analysis, last))
		return CUT_NOT;
	if (has_passed_entry(u, words))
		return CUT_NOT;
	if (!s->dump.count && (!rule || outermost_is_exec(&u->analysis, address)))
		return CUT_NOT; /* the program is gone, and its stack with it */
	if (s->cut)
		return CUT_BY_SIZE;
	if (s->only_sp_and_pc && !(u->arch->fp && s->valid >> u->arch->fp & 1))
		return CUT_AT_REGISTER;
	if (rule && rule->switches)
		return last->has_null_fp ? CUT_NOT : CUT_AT_GOROUTINE;
	if (rule && u->by_rule && !s->pc)
		return hides_callers(u, s, rule, last) ? CUT_BY_WRONG_TABLE : CUT_NOT;
	if (rule)
		return s->below && !u->by_rule ? CUT_AT_RED_ZONE : CUT_BY_WRONG_TABLE;
	if (!dso_has_code(dso))
		return by_rule ? CUT_BY_WRONG_TABLE : CUT_BY_NO_TABLE;
	/* An interrupted function's own frame may fill the dump. */
	return (!last->callee && is_full(u, s)) || dso->kind != DSO_FILE ||
		       outermost_find_callers(&u->analysis, last, *s, UINT16_MAX, false)
		   ? CUT_BY_NO_TABLE
		   : CUT_NOT;
}

static bool sampled_register(const struct pd_sample *sample, uint64_t mask, unsigned number,
			     uint64_t *value)
{
	if (!(mask >> number & 1))
		return false;
	*value = pd_word(&sample->user_regs.values,
			 (uint64_t)__builtin_popcountll(mask & ((UINT64_C(1) << number) - 1)));
	return true;
}

static void choose_arch(struct unwinder *u, const struct pd_sample *sample)
{
	if (u->abi != sample->user_regs.abi) {
		u->abi = sample->user_regs.abi;
		u->arch = arch_find(u->resolver->locator.meta, u->abi);
	}
	if (u->used > RULES_MAX)
		unwinder_clear(u);
}

struct pd_items unwinder_add_link_caller(struct unwinder *u, const struct pd_event *event,
					 const struct pd_sample *sample,
					 const struct address_space *space, struct pd_buffer *words)
{
	const struct pd_items *chain = &sample->callchain;
	uint64_t leaf = 1, link;

	while (leaf < chain->count && pd_word(chain, leaf - 1) != (uint64_t)PERF_CONTEXT_USER)
		leaf++;
	if (leaf >= chain->count || !sample->user_regs.abi)
		return *chain;
	choose_arch(u, sample);
	if (!u->arch || !u->arch->link ||
	    !sampled_register(sample, event->attr.sample_regs_user, u->arch->sampled[u->arch->link],
			      &link))
		return *chain;

	uint64_t after = chain->count - leaf - 1;
	uint64_t caller = caller_in_link(u, space, pd_word(chain, leaf), link,
					 after ? pd_word(chain, leaf + 1) : 0);

	if (!caller)
		return *chain;
	words->size = 0;
	pd_put(words, chain->data, 8 * (leaf + 1));
	pd_put64(words, caller);
	pd_put(words, chain->data + 8 * (leaf + 1), 8 * after);
	return (struct pd_items){ words->data, words->size / 8 };
}

/* The sample of a blocked thread, read from /proc, has zeros in all registers but sp and pc. */
static bool has_only_sp_and_pc(const struct unwinder *u, const struct pd_event *event,
			       const struct unwind_state *s)
{
	const struct arch *arch = u->arch;

	if (event->attr.config != PERF_COUNT_SW_BPF_OUTPUT ||
	    !pd_meta_event_by_id(u->resolver->locator.meta, PD_BLOCKED_ID))
		return false; /* an exec clears the registers too */
	for (unsigned n = 0; n < arch->nr_registers; n++)
		if (n != arch->sp && arch->sampled[n] != arch->sampled_pc &&
		    (s->registers[n] || !(s->valid >> n & 1)))
			return false;
	return true;
}

static bool begin(struct unwinder *u, const struct pd_event *event, const struct pd_sample *sample,
		  struct unwind_state *s)
{
	uint64_t mask = event->attr.sample_regs_user, value;

	choose_arch(u, sample);
	if (!u->arch)
		return false;
	*s = (struct unwind_state){ .dump = sample->stack,
				    .word_size = u->arch->word_size,
				    .foreign = u->resolver->locator.meta->foreign_payloads };
	for (unsigned n = 0; n < u->arch->nr_registers; n++)
		if (sampled_register(sample, mask, u->arch->sampled[n], &value))
			unwind_set_register(s, n, s->word_size == 4 ? (uint32_t)value : value);
	s->only_sp_and_pc = has_only_sp_and_pc(u, event, s);
	if (s->only_sp_and_pc)
		s->valid &= 1U << u->arch->sp;
	if (u->arch->signs)
		sampled_register(sample, mask, ARM64_VG, &s->vg);
	return unwind_get_register(s, u->arch->sp, &s->dump_start) &&
	       sampled_register(sample, mask, u->arch->sampled_pc, &s->pc);
}

/*
 * After Go's stack switch, append at most max callers from the kernel's chain.  False if it has
 * none.
 */
static bool put_callers_after_switch(struct unwinder *u, const struct pd_event *event,
				     const struct pd_sample *sample, const struct unwind_state *s,
				     size_t max, struct pd_buffer *words)
{
	uint64_t fp = 0;

	sampled_register(sample, event->attr.sample_regs_user, u->arch->sampled[u->arch->fp], &fp);

	struct pd_items callers = go_callers_after_switch(sample, fp, *s);

	pd_put(words, callers.data, 8 * (callers.count < max ? callers.count : max));
	return callers.count;
}

const unsigned char *unwinder_look_ahead(struct unwinder *u, const struct pd_span *span,
					 const unsigned char *from, size_t max)
{
	const struct arch *arch = NULL;
	struct pd_sample sample;
	struct unwind_state s;

	u->quick.nr_walks = 0;
	for (size_t n = 0; n < QUICK_BATCH && from < span->end; n++, from += pd_load16(from + 6)) {
		struct pd_record rec = pd_record_at(from);

		if (!pd_parse_sample(span->event, &rec, &sample) || !sample.user_regs.abi ||
		    !begin(u, span->event, &sample, &s))
			continue;
		arch = u->arch->walks_quickly ? u->arch : arch;
		quick_unwinder_add(
		    &u->quick, u->arch, &s,
		    threads_get(&u->resolver->locator.machine->threads, sample.pid, sample.tid)
			->process->space);
	}
	if (u->quick.nr_walks)
		quick_unwinder_run(&u->quick, u->resolver, arch, max);
	return from;
}

void unwinder_drop_ahead(struct unwinder *u)
{
	u->quick.nr_walks = 0;
}

enum cut unwinder_walk(struct unwinder *u, const struct pd_event *event,
		       const struct pd_sample *sample, const struct address_space *space,
		       size_t max, struct pd_buffer *words)
{
	struct unwind_state s;
	bool exact = true,
	     on_other_stack = false; /* a handler has interrupted code on another stack */
	const struct quick_walk *walk = quick_unwinder_find(&u->quick, sample->stack.data);

	if (walk && walk->result != QUICK_UNSUPPORTED && !u->frame_sps &&
	    !(walk->result == QUICK_CUT && u->deep)) {
		u->quick_walks++;
		pd_put(words, walk->words.data, walk->words.size);
		return walk->result == QUICK_CUT ? CUT_BY_SIZE : CUT_NOT;
	}
	if (!sample->user_regs.abi || !begin(u, event, sample, &s)) {
		u->unsupported += sample->user_regs.abi && !u->arch;
		return CUT_NOT;
	}

	s.floor = s.dump_start;
	s.deep = u->deep && u->deep->sp == s.dump_start ? u->deep : NULL;
	u->by_rule = false;
	u->map = space_no_map();
	u->dump_size = event->attr.sample_stack_user;
	for (size_t depth = 1, fetched = 0;; depth++) {
		/*
		 * Each frame's address depends on the one before, so prefetch the dump ahead of the
		 * walk.
		 */
		for (uint64_t reached = s.registers[u->arch->sp] - s.dump_start;
		     fetched < s.dump.count && fetched < reached + READ_AHEAD; fetched += 64)
			__builtin_prefetch(s.dump.data + fetched);
		if (exact) /* the first address of a context is taken as it is */
			pd_put64(words, (uint64_t)PERF_CONTEXT_USER);
		pd_put64(words, s.pc);
		if (u->frame_sps)
			pd_put64(u->frame_sps, s.registers[u->arch->sp]);
		if (depth >= max)
			return CUT_NOT;
		if (depth >= DUMP_FRAMES_MAX + (s.deep ? s.deep->size / FRAME_MIN : 0))
			return CUT_BY_WRONG_TABLE;

		if (leave_generated_range(u, &s, space)) {
			if (!s.pc)
				return CUT_IN_RUNTIME;
			exact = u->by_rule = false;
			continue;
		}

		uint64_t entry = s.pc + !exact, fp;
		bool by_rule = u->by_rule;
		struct last_frame last = { s.pc, s.registers[u->arch->sp], exact ? 0 : u->callee,
					   u->arch->fp &&
					       unwind_get_register(&s, u->arch->fp, &fp) && !fp };

		if (s.only_sp_and_pc && !complete_registers(u, &s, space, exact))
			return s.cut ? CUT_BY_SIZE : CUT_AT_REGISTER;
		if (!step(u, &s, space, &exact) || s.pc >= (uint64_t)PERF_CONTEXT_MAX) {
			if (s.switch_record &&
			    !put_callers_after_switch(u, event, sample, &s, max - depth, words))
				return CUT_AT_GOROUTINE;
			return on_other_stack ? CUT_AT_SIGNAL
			       : s.switch_record
				   ? CUT_NOT
				   : classify_end(u, &s, space, &last, by_rule, words);
		}
		if (!exact)
			continue;
		/* A signal trampoline is entered at its start, with no call. */
		memcpy(words->data + words->size - sizeof(entry), &entry, sizeof(entry));

		uint64_t sp = s.registers[u->arch->sp];

		on_other_stack = sp - s.dump_start > s.dump.count + SIGNAL_FRAME_MAX;
		if (s.deep && deep_stack_find(s.deep, sp, 1)) {
			on_other_stack = false;
			s.floor = sp;
		}
	}
}

void unwinder_finish(struct unwinder *u)
{
	if (u->unsupported)
		pd_warn("%" PRIu64
			" stack dumps were not unwound: pd knows x86-64, i386, arm64 and s390x",
			u->unsupported);
	unwinder_clear(u);
	free(u->rule_maps.items);
	free(u->rules.registers.items);
	free(u->rules.operations.items);
}
