#include "pdhist/unwind/quick_unwinder.h"

#include <stdlib.h>

#include "pdhist/unwind/go_frames.h"

enum { FP = 6, SP = 7, LINK = 16, WORD = 8 }; /* by DWARF's numbers */
enum { BITS_MIN = 10, BITS_MAX = 19 };

struct quick_rule {
	uint64_t offset;
	uint32_t dso;	    /* 1 + its number; 0 in an empty slot */
	uint32_t size : 22; /* from the base to the CFA, in words */
	uint32_t fp : 8;    /* from there down to the saved frame pointer; 0 if it is kept */
	uint32_t base : 2;
};

enum base { BASE_UNSUPPORTED, BASE_SP, BASE_FP, BASE_OUTERMOST };

static struct quick_rule compact_rule(const struct unwind_rule *rule, const struct rule_pool *rules)
{
	struct quick_rule quick = { .base = rule->cfa.count == SP ? BASE_SP : BASE_FP };
	bool fits = rule->cfa.kind == RECOVER_FROM_REGISTER && rule->link == LINK &&
		    (rule->cfa.count == SP || rule->cfa.count == FP) && rule->cfa.offset > 0 &&
		    rule->cfa.offset < WORD << 22 && rule->cfa.offset % WORD == 0 &&
		    !rule->signal_frame && !rule->switches;
	bool has_link = false;

	if (rule->outermost)
		return (struct quick_rule){ .base = BASE_OUTERMOST };
	for (unsigned n = 0; fits && n < rule->count; n++) {
		struct register_rule how = rules->registers.items[rule->first + n];

		fits = how.kind == RECOVER_AT_OFFSET && how.offset < 0 &&
		       how.offset > -WORD * 256 && how.offset % WORD == 0 && how.target != SP;
		has_link |= how.target == LINK && how.offset == -WORD;
		if (fits && how.target == FP)
			quick.fp = (uint8_t)(-how.offset / WORD);
	}
	quick.size = (uint32_t)rule->cfa.offset / WORD % (1 << 22);
	return fits && has_link ? quick : (struct quick_rule){ .base = BASE_UNSUPPORTED };
}

static inline size_t slot_index(const struct quick_unwinder *q, uint32_t dso, uint64_t offset)
{
	return (offset + ((uint64_t)dso << 37)) * 0x9e3779b97f4a7c15 >> (64 - q->bits);
}

static inline struct quick_rule *slot_of(const struct quick_unwinder *q, uint32_t dso,
					 uint64_t offset)
{
	size_t mask = ((size_t)1 << q->bits) - 1;

	for (size_t at = slot_index(q, dso, offset);; at = (at + 1) & mask)
		if ((q->rules[at].offset == offset && q->rules[at].dso == dso) || !q->rules[at].dso)
			return &q->rules[at];
}

/* At its largest size, the table is emptied instead. */
static void grow(struct quick_unwinder *q)
{
	struct quick_rule *old = q->rules;
	size_t count = old && q->bits < BITS_MAX ? (size_t)1 << q->bits : 0;

	q->bits = !old ? BITS_MIN : q->bits + (q->bits < 16 ? 3 : q->bits < BITS_MAX);
	q->rules = pd_alloc((size_t)1 << q->bits, sizeof(*q->rules));
	q->used = count ? q->used : 0;
	for (size_t n = 0; n < count; n++)
		if (old[n].dso)
			*slot_of(q, old[n].dso, old[n].offset) = old[n];
	free(old);
}

bool find_rule(struct resolver *r, struct dso *dso, uint64_t offset, const struct arch *arch,
	       struct rule_pool *rules, struct unwind_rule *rule)
{
	if (dso->kind != DSO_FILE)
		return false;

	struct binary *b = resolver_binary(r, dso);
	uint64_t address = binary_address(b, offset);

	return go_rule(b, address, arch, rules, rule) ||
	       cfi_find_rule(resolver_eh_frame(b), address, arch->nr_registers, rules, rule) ||
	       cfi_find_rule(resolver_debug_frame(r, dso), address, arch->nr_registers, rules,
			     rule);
}

static struct quick_rule learn(struct quick_unwinder *q, struct resolver *r,
			       const struct arch *arch, struct dso *dso, uint64_t offset)
{
	struct unwind_rule rule = { 0 };
	struct quick_rule quick = { .base = BASE_UNSUPPORTED };

	q->scratch.registers.count = q->scratch.operations.count = 0;
	if (find_rule(r, dso, offset, arch, &q->scratch, &rule))
		quick = compact_rule(&rule, &q->scratch);
	quick.dso = dso->number + 1;
	quick.offset = offset;
	if (++q->used > (size_t)1 << (q->bits - 1))
		grow(q);
	return *slot_of(q, quick.dso, offset) = quick;
}

void quick_unwinder_add(struct quick_unwinder *q, const struct arch *arch,
			const struct unwind_state *s, const struct address_space *space)
{
	struct quick_walk *walk = &q->walks[q->nr_walks];

	if (!arch->walks_quickly || s->foreign || !s->dump.count || !(s->valid >> FP & 1))
		return;
	*walk = (struct quick_walk){ .dump = s->dump,
				     .dump_start = s->dump_start,
				     .sp = s->dump_start,
				     .fp = s->registers[FP],
				     .address = s->pc,
				     .space = space,
				     .map = space_no_map(),
				     .words = { walk->words.data, 0, walk->words.capacity } };
	pd_put(&walk->words, (uint64_t[]){ (uint64_t)PERF_CONTEXT_USER, s->pc }, 16);
	q->nr_walks++;
}

/*
 * Each of the three steps below prefetches what the next needs, and returns false when the walk has
 * ended.
 */
static inline bool end(struct quick_walk *walk, enum quick_result result)
{
	walk->result = result;
	return false;
}

static inline bool find_map(const struct quick_unwinder *q, struct quick_walk *walk, size_t max)
{
	if (walk->words.size / WORD > max)
		return end(walk, QUICK_WHOLE);
	if (walk->address - walk->map->start >= walk->map->size)
		walk->map = space_find(walk->space, walk->address);
	if (!walk->map->dso)
		return end(walk, QUICK_UNSUPPORTED);
	__builtin_prefetch(
	    &q->rules[slot_index(q, walk->map->dso->number + 1, walk->address + walk->map->delta)]);
	return true;
}

static inline bool find_frame(struct quick_unwinder *q, struct resolver *r, const struct arch *arch,
			      struct quick_walk *walk)
{
	uint64_t offset = walk->address + walk->map->delta;
	struct quick_rule rule = *slot_of(q, walk->map->dso->number + 1, offset);

	if (!rule.dso)
		rule = learn(q, r, arch, walk->map->dso, offset);
	if (rule.base == BASE_OUTERMOST)
		return end(walk, QUICK_WHOLE);

	uint64_t cfa = (rule.base == BASE_SP ? walk->sp : walk->fp) + (uint64_t)WORD * rule.size;
	uint64_t top = cfa - walk->dump_start, below = (uint64_t)WORD * rule.fp;

	if (rule.base == BASE_UNSUPPORTED || cfa <= walk->sp || top < WORD || top >= STACK_SIZE_MAX)
		return end(walk, QUICK_UNSUPPORTED);
	if (top > walk->dump.count)
		return end(walk, QUICK_CUT);
	walk->sp = cfa;
	walk->saved_fp =
	    below && below <= top ? top - below + 1 : 0; /* an epilogue may have popped it */
	__builtin_prefetch(walk->dump.data + top - WORD);
	__builtin_prefetch(walk->dump.data + top - below);
	return true;
}

static inline bool leave_frame(struct quick_walk *walk)
{
	uint64_t pc = pd_load64(walk->dump.data + (walk->sp - walk->dump_start - WORD));

	if (walk->saved_fp)
		walk->fp = pd_load64(walk->dump.data + walk->saved_fp - 1);
	if (!pc || pc >= (uint64_t)PERF_CONTEXT_MAX) /* the table may be wrong */
		return end(walk, QUICK_UNSUPPORTED);
	pd_put64(&walk->words, pc);
	walk->address = pc - 1;
	return true;
}

void quick_unwinder_run(struct quick_unwinder *q, struct resolver *r, const struct arch *arch,
			size_t max)
{
	struct quick_walk *active[QUICK_BATCH];
	size_t count = 0;

	if (!q->rules)
		grow(q);
	for (size_t n = 0; n < q->nr_walks; n++)
		if (find_map(q, &q->walks[n], max))
			active[count++] = &q->walks[n];
	while (count) {
		size_t framed = 0;

		for (size_t n = 0; n < count; n++)
			if (find_frame(q, r, arch, active[n]))
				active[framed++] = active[n];
		count = 0;
		for (size_t n = 0; n < framed; n++)
			if (leave_frame(active[n]) && find_map(q, active[n], max))
				active[count++] = active[n];
	}
}

const struct quick_walk *quick_unwinder_find(const struct quick_unwinder *q, const void *dump)
{
	for (size_t n = 0; n < q->nr_walks; n++)
		if (q->walks[n].dump.data == dump)
			return &q->walks[n];
	return NULL;
}

void quick_unwinder_clear(struct quick_unwinder *q)
{
	for (size_t n = 0; n < QUICK_BATCH; n++)
		free(q->walks[n].words.data);
	free(q->rules);
	free(q->scratch.registers.items);
	free(q->scratch.operations.items);
	*q = (struct quick_unwinder){ 0 };
}
