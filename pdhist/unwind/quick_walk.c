#include "pdhist/unwind/quick_walk.h"

#include <stdlib.h>

#include "pdhist/unwind/find_rule.h"

enum { FP = 6, SP = 7, LINK = 16, WORD = 8 }; /* by DWARF's numbers */
enum { BITS_MIN = 10, BITS_MAX = 19 };

struct quick_rule {
	uint64_t offset;
	uint32_t dso;	    /* 1 + its number; 0 in an empty slot */
	uint32_t size : 22; /* from the base to the CFA, in words */
	uint32_t fp : 8;    /* from there down to the saved frame pointer; 0 if it is kept */
	uint32_t base : 2;
};

enum base { BASE_UNFIT, BASE_SP, BASE_FP, BASE_OUTERMOST };

static struct quick_rule boil_down(const struct rule *rule, const struct rules *rules)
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
		struct recovery how = rules->recoveries.items[rule->first + n];

		fits = how.kind == RECOVER_AT_OFFSET && how.offset < 0 &&
		       how.offset > -WORD * 256 && how.offset % WORD == 0 && how.target != SP;
		has_link |= how.target == LINK && how.offset == -WORD;
		if (fits && how.target == FP)
			quick.fp = (uint8_t)(-how.offset / WORD);
	}
	quick.size = (uint32_t)rule->cfa.offset / WORD % (1 << 22);
	return fits && has_link ? quick : (struct quick_rule){ .base = BASE_UNFIT };
}

static inline size_t home_of(const struct quick_walker *q, uint32_t dso, uint64_t offset)
{
	return (offset + ((uint64_t)dso << 37)) * 0x9e3779b97f4a7c15 >> (64 - q->bits);
}

static inline struct quick_rule *slot_of(const struct quick_walker *q, uint32_t dso,
					 uint64_t offset)
{
	size_t mask = ((size_t)1 << q->bits) - 1;

	for (size_t at = home_of(q, dso, offset);; at = (at + 1) & mask)
		if ((q->rules[at].offset == offset && q->rules[at].dso == dso) || !q->rules[at].dso)
			return &q->rules[at];
}

/* At its largest, the table forgets instead. */
static void grow(struct quick_walker *q)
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

static struct quick_rule learn(struct quick_walker *q, struct resolver *r, const struct arch *arch,
			       struct dso *dso, uint64_t offset)
{
	struct rule rule = { 0 };
	struct quick_rule quick = { .base = BASE_UNFIT };

	q->scratch.recoveries.count = q->scratch.operations.count = 0;
	if (find_rule(r, dso, offset, arch, &q->scratch, &rule))
		quick = boil_down(&rule, &q->scratch);
	quick.dso = dso->number + 1;
	quick.offset = offset;
	if (++q->used > (size_t)1 << (q->bits - 1))
		grow(q);
	return *slot_of(q, quick.dso, offset) = quick;
}

void quick_walker_add(struct quick_walker *q, const struct arch *arch, const struct state *s,
		      const struct space *space)
{
	struct quick_lane *lane = &q->lanes[q->nr_lanes];

	if (!arch->walks_quickly || s->foreign || !s->dump.count || !(s->valid >> FP & 1))
		return;
	*lane = (struct quick_lane){ .dump = s->dump,
				     .dump_start = s->dump_start,
				     .sp = s->dump_start,
				     .fp = s->registers[FP],
				     .address = s->pc,
				     .space = space,
				     .map = space_no_map(),
				     .words = { lane->words.data, 0, lane->words.capacity } };
	pd_put(&lane->words, (uint64_t[]){ (uint64_t)PERF_CONTEXT_USER, s->pc }, 16);
	q->nr_lanes++;
}

/* Each of the three steps is false when the lane has ended, and fetches what the next needs. */
static inline bool end(struct quick_lane *lane, enum quick_result result)
{
	lane->result = result;
	return false;
}

static inline bool find_map(const struct quick_walker *q, struct quick_lane *lane, size_t max)
{
	if (lane->words.size / WORD > max)
		return end(lane, QUICK_WHOLE);
	if (lane->address - lane->map->start >= lane->map->size)
		lane->map = space_find(lane->space, lane->address);
	if (!lane->map->dso)
		return end(lane, QUICK_UNFIT);
	__builtin_prefetch(
	    &q->rules[home_of(q, lane->map->dso->number + 1, lane->address + lane->map->delta)]);
	return true;
}

static inline bool find_frame(struct quick_walker *q, struct resolver *r, const struct arch *arch,
			      struct quick_lane *lane)
{
	uint64_t offset = lane->address + lane->map->delta;
	struct quick_rule rule = *slot_of(q, lane->map->dso->number + 1, offset);

	if (!rule.dso)
		rule = learn(q, r, arch, lane->map->dso, offset);
	if (rule.base == BASE_OUTERMOST)
		return end(lane, QUICK_WHOLE);

	uint64_t cfa = (rule.base == BASE_SP ? lane->sp : lane->fp) + (uint64_t)WORD * rule.size;
	uint64_t top = cfa - lane->dump_start, below = (uint64_t)WORD * rule.fp;

	if (rule.base == BASE_UNFIT || cfa <= lane->sp || top < WORD || top >= STACK_SIZE_MAX)
		return end(lane, QUICK_UNFIT);
	if (top > lane->dump.count)
		return end(lane, QUICK_CUT);
	lane->sp = cfa;
	lane->saved_fp =
	    below && below <= top ? top - below + 1 : 0; /* an epilogue may have popped it */
	__builtin_prefetch(lane->dump.data + top - WORD);
	__builtin_prefetch(lane->dump.data + top - below);
	return true;
}

static inline bool leave_frame(struct quick_lane *lane)
{
	uint64_t pc = pd_load64(lane->dump.data + (lane->sp - lane->dump_start - WORD));

	if (lane->saved_fp)
		lane->fp = pd_load64(lane->dump.data + lane->saved_fp - 1);
	if (!pc || pc >= (uint64_t)PERF_CONTEXT_MAX)
		return end(lane, QUICK_WHOLE);
	pd_put64(&lane->words, pc);
	lane->address = pc - 1;
	return true;
}

void quick_walker_run(struct quick_walker *q, struct resolver *r, const struct arch *arch,
		      size_t max)
{
	struct quick_lane *active[QUICK_LANES];
	size_t count = 0;

	if (!q->rules)
		grow(q);
	for (size_t n = 0; n < q->nr_lanes; n++)
		if (find_map(q, &q->lanes[n], max))
			active[count++] = &q->lanes[n];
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

const struct quick_lane *quick_walker_find(const struct quick_walker *q, const void *dump)
{
	for (size_t n = 0; n < q->nr_lanes; n++)
		if (q->lanes[n].dump.data == dump)
			return &q->lanes[n];
	return NULL;
}

void quick_walker_forget(struct quick_walker *q)
{
	for (size_t n = 0; n < QUICK_LANES; n++)
		free(q->lanes[n].words.data);
	free(q->rules);
	free(q->scratch.recoveries.items);
	free(q->scratch.operations.items);
	*q = (struct quick_walker){ 0 };
}
