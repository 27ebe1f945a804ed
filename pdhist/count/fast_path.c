#include "pdhist/count/fast_path.h"

#include <stdlib.h>

#include "pdhist/count/aggregator.h"

/*
 * These functions are inlined once with call chains and once without, so that neither case pays for
 * the other.
 */
#define SPECIALISED static inline __attribute__((always_inline))

enum {
	BATCH = 64,
	CONTEXT_BITS = 8,
	READ_AHEAD = 1024,
	BITS_MIN = 10,
	BITS_MAX = 19,
	MODE_SHIFT = 32,
	CONTEXT_SHIFT = 35,
	MODES = PERF_RECORD_MISC_CPUMODE_MASK + 1,
};

/* What is the same for all the samples of one thread on one CPU, within a span. */
struct thread_context {
	uint64_t generation;
	uint64_t task; /* the pid and tid, as they lie in the sample */
	uint32_t cpu;
	uint64_t context; /* the number of its row in `contexts`, shifted for a key */
	const struct thread *thread;
	const struct address_space *spaces[MODES];
};

struct batch {
	size_t count;
	const unsigned char *samples[BATCH];
	struct accumulator *accumulators[BATCH];
	struct location locations[BATCH];
	uint64_t keys[BATCH], periods[BATCH];
	uint32_t callers[BATCH];
	struct callchain_cursor walks[BATCH];
};

static void fast_path_free(struct fast_path *fast)
{
	free(fast->contexts.items);
	free(fast->thread_contexts);
	free(fast->accumulators);
	pd_index_free(&fast->context_index);
	*fast = (struct fast_path){ 0 };
}

/* The accumulator's row, with no samples or period. */
static struct pd_row row_of(struct aggregator *c, const struct accumulator *sum)
{
	struct pd_row row = c->fast.contexts.items[(sum->key >> CONTEXT_SHIFT) - 1];

	row.frame = (uint32_t)sum->key;
	row.mode = (sum->key >> MODE_SHIFT) % MODES;
	if (c->plan.flags & PD_HIST_STACKS)
		row.stack = pd_hist_node(&c->hist, sum->callers, row.frame);
	return row;
}

void fast_path_flush(struct aggregator *c)
{
	struct fast_path *fast = &c->fast;

	for (size_t n = 0; fast->accumulators && n < (size_t)1 << fast->bits; n++) {
		const struct accumulator *sum = &fast->accumulators[n];

		if (!sum->key)
			continue;

		struct pd_row row = row_of(c, sum);

		row.samples = sum->samples;
		row.period = sum->period;
		c->fast_samples += sum->samples;
		aggregator_add_row(c, &row);
	}
	fast_path_free(fast);
}

static inline size_t slot_index(const struct fast_path *fast, uint64_t key, uint64_t callers)
{
	return (key + callers * 0xd6e8feb86659fd93) * 0x9e3779b97f4a7c15 >> (64 - fast->bits);
}

static inline struct accumulator *accumulator_of(struct fast_path *fast, uint64_t key,
						 uint32_t callers)
{
	size_t mask = ((size_t)1 << fast->bits) - 1;

	for (size_t at = slot_index(fast, key, callers);; at = (at + 1) & mask) {
		struct accumulator *sum = &fast->accumulators[at];

		if (sum->key == key && sum->callers == callers)
			return sum;
		if (!sum->key) {
			*sum = (struct accumulator){ .key = key, .callers = callers };
			fast->used++;
			return sum;
		}
	}
}

static void grow(struct fast_path *fast)
{
	struct accumulator *old = fast->accumulators;
	size_t count = old ? (size_t)1 << fast->bits : 0;

	fast->bits = !old ? BITS_MIN : fast->bits + (fast->bits < 16 ? 2 : 1);
	fast->accumulators = pd_alloc((size_t)1 << fast->bits, sizeof(*fast->accumulators));
	fast->used = 0;
	for (size_t n = 0; n < count; n++)
		if (old[n].key)
			*accumulator_of(fast, old[n].key, old[n].callers) = old[n];
	free(old);
}

/* Make room for a batch.  At the largest size this flushes, which also drops the contexts. */
static void make_room(struct aggregator *c)
{
	struct fast_path *fast = &c->fast;

	if (fast->accumulators && fast->used + BATCH <= ((size_t)1 << fast->bits) / 2)
		return;
	if (fast->bits == BITS_MAX)
		fast_path_flush(c);
	if (!fast->thread_contexts) {
		fast->thread_contexts = pd_alloc(1 << CONTEXT_BITS, sizeof(*fast->thread_contexts));
		fast->generation++;
	}
	grow(fast);
}

static uint64_t context_of(struct fast_path *fast, const struct pd_row *row)
{
	struct pd_probe probe =
	    pd_index_probe(&fast->context_index, pd_hash_bytes(&row->time, PD_ROW_IDENTITY));

	for (uint32_t n; pd_index_next(&fast->context_index, &probe, &n);)
		if (memcmp(&fast->contexts.items[n].time, &row->time, PD_ROW_IDENTITY) == 0)
			return n + 1;
	pd_index_add(&fast->context_index, &probe, fast->contexts.count);
	*PD_PUSH(fast->contexts) = *row;
	return fast->contexts.count;
}

static void fill_thread_context(struct aggregator *c, struct thread_context *cached,
				const struct pd_event *event, const unsigned char *task,
				uint32_t cpu)
{
	int32_t pid = (int32_t)pd_load32(task), tid = (int32_t)pd_load32(task + 4);
	const struct thread *thread = threads_get(&c->machine->threads, pid, tid);
	struct pd_row row = row_keys_compute(
	    c, &(struct sample_info){
		   .event = event, .thread = thread, .tgid = pid, .cpu = (int32_t)cpu });

	row.event = event->index;
	cached->generation = c->fast.generation;
	cached->task = pd_load64(task);
	cached->cpu = cpu;
	cached->thread = thread;
	cached->context = context_of(&c->fast, &row) << CONTEXT_SHIFT;
	for (unsigned mode = 0; mode < MODES; mode++)
		cached->spaces[mode] = machine_space(c->machine, thread, mode);
}

/*
 * Contexts are cached, because threads alternate every few samples, and computing one costs more
 * than the rest of a sample.
 */
static inline const struct thread_context *thread_context_of(struct aggregator *c,
							     const struct pd_event *event,
							     const unsigned char *task,
							     uint32_t cpu)
{
	struct thread_context *cached =
	    &c->fast
		 .thread_contexts[(pd_load32(task + 4) + cpu) * 0x9e3779b1 >> (32 - CONTEXT_BITS)];

	if (cached->generation != c->fast.generation || cached->task != pd_load64(task) ||
	    cached->cpu != cpu)
		fill_thread_context(c, cached, event, task, cpu);
	return cached;
}

/* False unless the sample has a whole chain that begins at its own address. */
static inline bool begin_chain(struct aggregator *c, const struct thread_context *cached,
			       const struct pd_event *event, const unsigned char *p,
			       struct callchain_cursor *walk)
{
	const struct pd_layout *l = &event->layout;
	struct pd_cursor rest = pd_cursor_of(p + l->fixed, (size_t)pd_load16(p + 6) - l->fixed);
	struct pd_items chain = { .count = pd_u64(&rest) };
	struct stack_frame leaf;

	chain.data = pd_take(&rest, chain.count, 8);
	return !rest.overrun && !deferred_is_unfinished(&chain) &&
	       !callchains_near_limit(event, &chain) &&
	       callchains_begin(&c->chains, walk, cached->thread, chain, &leaf) &&
	       leaf.address == pd_load64(p + l->ip) &&
	       leaf.space == cached->spaces[pd_load16(p + 4) % MODES];
}

/* Fill a batch from p on.  Returns the last sample that it took. */
SPECIALISED const unsigned char *fill_batch(struct aggregator *c, const struct pd_span *span,
					    const unsigned char *p, struct batch *batch,
					    bool has_chains)
{
	const struct pd_layout l = span->event->layout;
	const unsigned char *last = p;
	size_t n = 0;

	for (; n < BATCH && p < span->end; last = p, p += pd_load16(p + 6)) {
		uint64_t mode = pd_load16(p + 4) % MODES;
		uint32_t cpu = l.cpu ? pd_load32(p + l.cpu) : UINT32_MAX;
		const struct thread_context *cached =
		    thread_context_of(c, span->event, p + l.tid, cpu);

		/* The reader last touched these bytes a round ago, so they have left the cache. */
		for (size_t ahead = 0; ahead < (has_chains ? 6 : 1); ahead++)
			__builtin_prefetch(p + READ_AHEAD + 64 * ahead);
		if (has_chains && !begin_chain(c, cached, span->event, p, &batch->walks[n])) {
			aggregator_add_sample(c, span, p);
			continue;
		}
		batch->samples[n] = p;
		batch->locations[n] =
		    symbolizer_locate(&c->symbolizer, cached->spaces[mode], pd_load64(p + l.ip));
		batch->keys[n] = cached->context | mode << MODE_SHIFT;
		batch->periods[n] =
		    l.period ? pd_load64(p + l.period) : span->event->attr.sample_period;
		symbolizer_prefetch(&c->symbolizer, batch->locations[n++]);
	}
	batch->count = n;
	return last;
}

SPECIALISED void count_batch(struct aggregator *c, struct batch *batch, bool has_chains)
{
	for (size_t n = 0; n < batch->count; n++) {
		batch->keys[n] |= symbolizer_look_up(&c->symbolizer, batch->locations[n]);
		batch->callers[n] =
		    has_chains ? callchains_callers(&c->chains, &batch->walks[n]) : 0;
		__builtin_prefetch(
		    &c->fast.accumulators[slot_index(&c->fast, batch->keys[n], batch->callers[n])]);
	}
	for (size_t n = 0; n < batch->count; n++) {
		struct accumulator *sum =
		    accumulator_of(&c->fast, batch->keys[n], has_chains ? batch->callers[n] : 0);

		sum->samples++;
		sum->period += batch->periods[n];
		batch->accumulators[n] = sum;
	}
}

/* Begin to fetch what pd_hist_node() will read. */
static inline void prefetch_node(const struct pd_hist *h, struct pd_node node)
{
	__builtin_prefetch(&h->nodes.items[node.caller + 1]);
	pd_index_prefetch(&h->node_index, pd_node_hash(node));
}

/* For --detail: make a row of each sample. */
static void add_timed_batch(struct aggregator *c, const struct pd_event *event, struct batch *batch,
			    bool has_chains)
{
	for (size_t n = 0; n < batch->count; n++) {
		batch->keys[n] |= symbolizer_look_up(&c->symbolizer, batch->locations[n]);
		batch->callers[n] =
		    has_chains ? callchains_callers(&c->chains, &batch->walks[n]) : 0;
		prefetch_node(&c->hist,
			      (struct pd_node){ batch->callers[n], (uint32_t)batch->keys[n] });
	}
	for (size_t n = 0; n < batch->count; n++) {
		struct pd_row row =
		    row_of(c, &(struct accumulator){ .key = batch->keys[n],
						     .callers = batch->callers[n] });

		row.samples = 1;
		row.period = batch->periods[n];
		row.time =
		    event->layout.time ? pd_load64(batch->samples[n] + event->layout.time) : 0;
		aggregator_add_instant(c, &row);
	}
	c->fast_samples += batch->count;
}

/*
 * The sample's raw data; empty if it overruns.  On the fast path, only a call chain can precede it.
 */
static inline struct pd_items raw_of(const struct pd_event *event, const unsigned char *p)
{
	size_t fixed = event->layout.fixed;
	struct pd_cursor rest = pd_cursor_of(p + fixed, pd_load16(p + 6) - fixed);

	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		pd_take(&rest, pd_u64(&rest), 8);

	uint32_t size = event->attr.sample_type & PERF_SAMPLE_RAW ? pd_u32(&rest) : 0;
	const unsigned char *data = pd_take(&rest, size, 1);

	return (struct pd_items){ data, rest.overrun ? 0 : size };
}

/* Apply the nesting and durations of timed calls, whose whole periods count_batch() has added. */
static void count_calls(struct aggregator *c, const struct pd_event *event,
			const struct batch *batch)
{
	for (size_t n = 0; n < batch->count; n++) {
		struct accumulator *sum = batch->accumulators[n];
		struct pd_items raw = raw_of(event, batch->samples[n]);
		struct pd_nesting nesting = pd_parse_nesting(&c->in->meta, &raw, batch->periods[n]);

		if (!sum->row) {
			struct pd_row row = row_of(c, sum);

			sum->row = 1 + pd_hist_row(&c->hist, &row);
		}
		sum->period -= nesting.nested;
		c->hist.rows.items[sum->row - 1].nested += nesting.nested;
		c->hist.rows.items[sum->row - 1].recursive += nesting.recursive;
		aggregator_note_duration(c, sum->row - 1,
					 duration_of(PD_TIMING_CALL, batch->periods[n]));
	}
}

/* Only what is listed here is fast, so that a new feature is slow rather than wrong. */
bool fast_path_takes(const struct aggregator *c, const struct pd_event *event, bool are_calls)
{
	const uint32_t keys = KEY(COMM) | KEY(PID) | KEY(TGID) | KEY(CPU) | KEY(DSO) | KEY(SYMBOL) |
			      KEY(ADDR) | KEY(SRCLINE) | KEY(SRCFILE) | KEY(STATE);
	const uint64_t fixed = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
			       PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	const uint64_t unread = PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR |
				PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT |
				PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_CGROUP;
	const uint64_t stacks =
	    PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK;
	uint64_t rest = event->attr.sample_type & ~(fixed | unread);
	uint32_t flags =
	    c->plan.flags & ~(uint32_t)(PD_HIST_LATENCY | (are_calls ? 0 : PD_HIST_DETAIL));

	if (c->plan.counted.mask & ~keys || c->plan.steps || !event->layout.ip ||
	    !event->layout.tid || c->machine->threads.functions.all.starts.count)
		return false;
	if (!flags)
		return !(rest & ~stacks);
	return !(flags & ~(uint32_t)(PD_HIST_STACKS | PD_HIST_CHILDREN)) &&
	       rest == PERF_SAMPLE_CALLCHAIN && !unwinder_has_link(event);
}

SPECIALISED void add_span(struct aggregator *c, const struct pd_span *span, bool are_calls,
			  bool has_chains)
{
	const unsigned char *first = span->first.data, *last = first;
	size_t time = span->event->layout.time;
	struct batch batch;

	c->fast.generation++; /* the records since the last span may have changed any thread */
	for (const unsigned char *p = first; p < span->end; p = last + pd_load16(last + 6)) {
		make_room(c);
		last = fill_batch(c, span, p, &batch, has_chains);
		if (c->plan.flags & PD_HIST_DETAIL) {
			add_timed_batch(c, span->event, &batch, has_chains);
			continue;
		}
		count_batch(c, &batch, has_chains);
		if (are_calls)
			count_calls(c, span->event, &batch);
	}
	if (time)
		aggregator_note_times(c, pd_load64(first + time), pd_load64(last + time));
}

void fast_path_add(struct aggregator *c, const struct pd_span *span, bool are_calls)
{
	if (c->plan.flags & PD_HIST_STACKS)
		add_span(c, span, are_calls, true);
	else
		add_span(c, span, are_calls, false);
}
