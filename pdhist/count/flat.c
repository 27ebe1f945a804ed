#include "pdhist/count/flat.h"

#include <stdlib.h>

#include "pdhist/count/counter.h"

/* Inlined once for each value of `chains`, so that neither form pays for the other. */
#define SPECIALISED static inline __attribute__((always_inline))

enum {
	BATCH = 64,
	READ_AHEAD = 1024,
	BITS_MIN = 10,
	BITS_MAX = 19,
	MODE_SHIFT = 32,
	CONTEXT_SHIFT = 35,
	MODES = PERF_RECORD_MISC_CPUMODE_MASK + 1,
};

/* What holds from one sample to the next, until the thread or the CPU changes. */
struct runner {
	uint64_t task; /* the pid and tid, as they lie in the sample */
	uint32_t cpu;
	uint64_t context; /* shifted for a key; 0 if there is none yet */
	const struct thread *thread;
	const struct space *spaces[MODES];
};

struct batch {
	size_t count;
	struct place places[BATCH];
	uint64_t keys[BATCH], periods[BATCH];
	uint32_t callers[BATCH];
	struct walk walks[BATCH];
};

static void flat_free(struct flat *flat)
{
	free(flat->contexts.items);
	free(flat->tallies);
	pd_index_free(&flat->context_index);
	*flat = (struct flat){ 0 };
}

void flat_fold(struct counter *c)
{
	struct flat *flat = &c->flat;

	for (size_t n = 0; flat->tallies && n < (size_t)1 << flat->bits; n++) {
		const struct tally *tally = &flat->tallies[n];

		if (!tally->key)
			continue;

		struct pd_row row = flat->contexts.items[(tally->key >> CONTEXT_SHIFT) - 1];

		row.frame = (uint32_t)tally->key;
		row.mode = (tally->key >> MODE_SHIFT) % MODES;
		if (c->plan.flags & PD_HIST_STACKS)
			row.stack = pd_hist_node(&c->hist, (uint32_t)tally->callers, row.frame);
		row.samples = tally->samples;
		row.period = tally->period;
		counter_add_row(c, &row);
	}
	flat_free(flat);
}

static inline size_t home_of(const struct flat *flat, uint64_t key, uint64_t callers)
{
	return (key + callers * 0xd6e8feb86659fd93) * 0x9e3779b97f4a7c15 >> (64 - flat->bits);
}

static inline struct tally *tally_of(struct flat *flat, uint64_t key, uint64_t callers)
{
	size_t mask = ((size_t)1 << flat->bits) - 1;

	for (size_t at = home_of(flat, key, callers);; at = (at + 1) & mask) {
		struct tally *tally = &flat->tallies[at];

		if (tally->key == key && tally->callers == callers)
			return tally;
		if (!tally->key) {
			*tally = (struct tally){ .key = key, .callers = callers };
			flat->used++;
			return tally;
		}
	}
}

static void grow(struct flat *flat)
{
	struct tally *old = flat->tallies;
	size_t count = old ? (size_t)1 << flat->bits : 0;

	flat->bits = !old ? BITS_MIN : flat->bits + (flat->bits < 16 ? 3 : 1);
	flat->tallies = pd_alloc((size_t)1 << flat->bits, sizeof(*flat->tallies));
	flat->used = 0;
	for (size_t n = 0; n < count; n++)
		if (old[n].key)
			*tally_of(flat, old[n].key, old[n].callers) = old[n];
	free(old);
}

/* Leave room for a batch.  Folding forgets the contexts. */
static void make_room(struct counter *c, struct runner *runner)
{
	struct flat *flat = &c->flat;

	if (flat->tallies && flat->used + BATCH <= ((size_t)1 << flat->bits) / 2)
		return;
	if (flat->bits == BITS_MAX) {
		flat_fold(c);
		runner->context = 0;
	}
	grow(flat);
}

static uint64_t context_of(struct flat *flat, const struct pd_row *row)
{
	struct pd_probe probe = pd_index_probe(
	    &flat->context_index, pd_hash_bytes(row, offsetof(struct pd_row, samples)));

	for (uint32_t n; pd_index_next(&flat->context_index, &probe, &n);)
		if (memcmp(&flat->contexts.items[n], row, sizeof(*row)) == 0)
			return n + 1;
	pd_index_add(&flat->context_index, &probe, flat->contexts.count);
	*PD_PUSH(flat->contexts) = *row;
	return flat->contexts.count;
}

static void switch_runner(struct counter *c, struct runner *runner, const struct pd_event *event,
			  const unsigned char *task, uint32_t cpu)
{
	int32_t pid = (int32_t)pd_load32(task), tid = (int32_t)pd_load32(task + 4);
	const struct thread *thread = threads_get(&c->machine->threads, pid, tid);
	struct pd_row row = counter_row_of(c, thread, pid, (int32_t)cpu);

	row.event = event->index;
	runner->task = pd_load64(task);
	runner->cpu = cpu;
	runner->thread = thread;
	runner->context = context_of(&c->flat, &row) << CONTEXT_SHIFT;
	for (unsigned mode = 0; mode < MODES; mode++)
		runner->spaces[mode] = machine_space(c->machine, thread, mode);
}

/* False unless the sample has a whole chain that begins at its own address. */
static inline bool begin_chain(struct counter *c, const struct runner *runner,
			       const unsigned char *p, const struct pd_layout *l, struct walk *walk)
{
	struct pd_cursor rest = pd_cursor_of(p + l->fixed, (size_t)pd_load16(p + 6) - l->fixed);
	struct pd_items chain = { .count = pd_u64(&rest) };
	struct stack_frame leaf;

	chain.data = pd_take(&rest, chain.count, 8);
	return !rest.overrun && !deferred_is_unfinished(&chain) &&
	       stacks_begin(&c->stacks, walk, runner->thread, chain, &leaf) &&
	       leaf.address == pd_load64(p + l->ip) &&
	       leaf.space == runner->spaces[pd_load16(p + 4) % MODES];
}

/* Fill a batch from p on.  Returns the last sample that it took. */
SPECIALISED const unsigned char *locate(struct counter *c, struct runner *runner,
					const struct pd_span *span, const unsigned char *p,
					struct batch *batch, bool chains)
{
	const struct pd_layout l = span->event->layout;
	const unsigned char *last = p;
	size_t n = 0;

	for (; n < BATCH && p < span->end; last = p, p += pd_load16(p + 6)) {
		uint64_t mode = pd_load16(p + 4) % MODES;
		uint32_t cpu = l.cpu ? pd_load32(p + l.cpu) : UINT32_MAX;

		/* These bytes were last read a round ago. */
		for (size_t ahead = 0; ahead < (chains ? 6 : 1); ahead++)
			__builtin_prefetch(p + READ_AHEAD + 64 * ahead);
		if (pd_load64(p + l.tid) != runner->task || cpu != runner->cpu || !runner->context)
			switch_runner(c, runner, span->event, p + l.tid, cpu);
		if (chains && !begin_chain(c, runner, p, &l, &batch->walks[n])) {
			counter_add_sample(c, span, p);
			continue;
		}
		batch->places[n] =
		    namer_place(&c->namer, runner->spaces[mode], pd_load64(p + l.ip));
		batch->keys[n] = runner->context | mode << MODE_SHIFT;
		batch->periods[n] =
		    l.period ? pd_load64(p + l.period) : span->event->attr.sample_period;
		namer_prefetch(&c->namer, batch->places[n++]);
	}
	batch->count = n;
	return last;
}

SPECIALISED void count_batch(struct counter *c, struct batch *batch, bool chains)
{
	for (size_t n = 0; n < batch->count; n++) {
		batch->keys[n] |= namer_look_up(&c->namer, batch->places[n]);
		batch->callers[n] = chains ? stacks_callers(&c->stacks, &batch->walks[n]) : 0;
		__builtin_prefetch(
		    &c->flat.tallies[home_of(&c->flat, batch->keys[n], batch->callers[n])]);
	}
	for (size_t n = 0; n < batch->count; n++) {
		struct tally *tally =
		    tally_of(&c->flat, batch->keys[n], chains ? batch->callers[n] : 0);

		tally->samples++;
		tally->period += batch->periods[n];
	}
}

bool flat_takes(const struct counter *c, const struct pd_event *event)
{
	const uint64_t other_stacks = PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK;
	uint64_t fields = event->attr.sample_type;
	bool plain_chains = c->plan.flags & PD_HIST_STACKS && fields & PERF_SAMPLE_CALLCHAIN &&
			    !(fields & other_stacks) && !unwinder_has_link(event) &&
			    !c->namer.inlines;

	return !(c->plan.flags &
		 ~(uint32_t)(plain_chains ? PD_HIST_STACKS | PD_HIST_CHILDREN : 0)) &&
	       !(c->plan.counted.mask & KEY(TRACE)) && !c->opt->filter.times.flag &&
	       !(fields & PERF_SAMPLE_READ) && event->layout.ip && event->layout.tid;
}

SPECIALISED void add_span(struct counter *c, const struct pd_span *span, bool chains)
{
	const unsigned char *first = span->first.data, *last = first;
	size_t time = span->event->layout.time;
	struct runner runner = { 0 };
	struct batch batch;

	for (const unsigned char *p = first; p < span->end; p = last + pd_load16(last + 6)) {
		make_room(c, &runner);
		last = locate(c, &runner, span, p, &batch, chains);
		count_batch(c, &batch, chains);
	}
	if (time)
		counter_note_times(c, pd_load64(first + time), pd_load64(last + time));
}

void flat_add(struct counter *c, const struct pd_span *span)
{
	if (c->plan.flags & PD_HIST_STACKS)
		add_span(c, span, true);
	else
		add_span(c, span, false);
}
