#include "pdhist/frame/callchain.h"

#include <stdlib.h>

#include "pdhist/query/row_filter.h"

enum { BITS_MIN = 9, BITS_MAX = 18 };

static bool is_call_stack(const struct pd_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

bool callchains_recorded(const struct pd_event *event)
{
	return event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) ||
	       is_call_stack(event);
}

static void new_slots(struct callchains *k, unsigned bits)
{
	free(k->slots);
	k->slots = pd_alloc((size_t)1 << bits, sizeof(*k->slots));
	k->bits = bits;
	k->misses = 0;
}

void callchains_init(struct callchains *k, struct symbolizer *symbolizer, size_t max_depth)
{
	*k = (struct callchains){ .symbolizer = symbolizer,
				  .unwinder.resolver = &symbolizer->resolver,
				  .max_depth = max_depth };
	new_slots(k, BITS_MIN);
}

void callchains_clear(struct callchains *k)
{
	new_slots(k, BITS_MIN);
}

void callchains_finish(struct callchains *k)
{
	unwinder_finish(&k->unwinder);
	free(k->words.data);
	free(k->frame_sps.data);
	free(k->locations.items);
	free(k->key.words);
	free(k->slots);
}

/*
 * A return address is looked up one byte earlier, since after a function's last call it is in the
 * next function.
 */
static inline bool next_frame(struct callchain_cursor *w, struct stack_frame *frame)
{
	while (w->next < w->words.count) {
		uint64_t word = pd_word(&w->words, w->next++);

		if (word < (uint64_t)PERF_CONTEXT_MAX) {
			*frame = (struct stack_frame){ w->space, word - (!w->exact && word) };
			w->exact = false;
			return true;
		}
		w->exact = true;
		w->space =
		    machine_space(w->machine, w->thread,
				  word == (uint64_t)PERF_CONTEXT_USER	  ? PERF_RECORD_MISC_USER
				  : word == (uint64_t)PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL
									  : 0);
	}
	return false;
}

/* Fingerprint the rest of the chain, and the versions of the address spaces that it refers to. */
static void fingerprint_callers(struct callchains *k, struct callchain_cursor *w)
{
	uint64_t n = w->next, count = w->words.count;
	struct fingerprinter f = fingerprint_begin(&k->key, 3 + count / 2);

	fingerprint_add(&f, count - n, w->space->version);
	fingerprint_add(&f, w->thread->process->space->version, w->machine->kernel->version);
	for (; n + 1 < count; n += 2)
		fingerprint_add(&f, pd_word(&w->words, n), pd_word(&w->words, n + 1));
	if (n < count)
		fingerprint_add(&f, pd_word(&w->words, n), 0);
	w->callers.fingerprint = fingerprint_of(&f);
}

static struct callers_slot *slot_of(const struct callchains *k, struct callers_slot wanted)
{
	return &k->slots[wanted.fingerprint.most >> (64 - k->bits)];
}

static bool is_known(const struct callchains *k, struct callers_slot wanted)
{
	return fingerprint_equal(slot_of(k, wanted)->fingerprint, wanted.fingerprint);
}

bool callchains_begin(struct callchains *k, struct callchain_cursor *w, const struct thread *thread,
		      struct pd_items chain, struct stack_frame *leaf)
{
	*w = (struct callchain_cursor){ .machine = k->symbolizer->machine,
					.thread = thread,
					.words = chain,
					.space = thread->process->space,
					.exact = true };
	if (!next_frame(w, leaf))
		return false;
	fingerprint_callers(k, w);
	__builtin_prefetch(slot_of(k, w->callers));
	return true;
}

static struct location location_of(const struct callchains *k, struct stack_frame frame)
{
	return symbolizer_locate(k->symbolizer, frame.space, frame.address);
}

static uint32_t name_callers(struct callchains *k, struct callchain_cursor *w)
{
	const struct map *map = space_no_map();
	const struct address_space *space = NULL;
	struct stack_frame frame;
	uint32_t node = 0;

	for (k->locations.count = 0;
	     k->locations.count + 1 < k->max_depth && next_frame(w, &frame);) {
		if (frame.address - map->start >= map->size || frame.space != space)
			map = symbolizer_map(k->symbolizer, space = frame.space, frame.address);
		*PD_PUSH(k->locations) = symbolizer_location_in(k->symbolizer, map, frame.address);
	}
	for (size_t n = 0; n < k->locations.count; n++)
		symbolizer_prefetch(k->symbolizer, k->locations.items[n]);
	for (size_t n = k->locations.count; n--;)
		node = symbolizer_push(k->symbolizer, node, k->locations.items[n]);
	return node;
}

uint32_t callchains_callers(struct callchains *k, struct callchain_cursor *w)
{
	if (is_known(k, w->callers))
		return slot_of(k, w->callers)->node;
	if (++k->misses > (size_t)1 << (k->bits - 3) && k->bits < BITS_MAX)
		new_slots(k, k->bits + 3);
	w->callers.node = name_callers(k, w);
	*slot_of(k, w->callers) = w->callers;
	return w->callers.node;
}

/* The number of words before the user's part. */
static uint64_t kernel_part(const struct pd_items *chain)
{
	uint64_t n = 0;

	while (n < chain->count && pd_word(chain, n) != (uint64_t)PERF_CONTEXT_USER)
		n++;
	return n;
}

/*
 * An LBR stack has the address of each call that has not returned.  Add 1, to make it look like a
 * return address.
 */
static void put_call_stack(struct callchains *k, const struct pd_sample *s, uint64_t user,
			   unsigned cpumode)
{
	pd_put64(&k->words, (uint64_t)PERF_CONTEXT_USER);
	pd_put64(&k->words, user + 1 < s->callchain.count      ? pd_word(&s->callchain, user + 1)
			    : cpumode == PERF_RECORD_MISC_USER ? s->ip
							       : pd_word(&s->branches, 1));
	for (uint64_t n = 0; n < s->branches.count; n++)
		pd_put64(&k->words, pd_word(&s->branches, 3 * n) + 1);
}

static bool reaches_limit(const struct pd_event *event, const struct pd_items *chain)
{
	uint64_t frames = 0;

	for (uint64_t n = 0; callchains_near_limit(event, chain) && n < chain->count; n++)
		frames += pd_word(chain, n) < (uint64_t)PERF_CONTEXT_MAX;
	return frames == callchains_limit(event);
}

static struct pd_items chain_of(struct callchains *k, const struct pd_event *event,
				const struct pd_sample *s, const struct thread *thread,
				unsigned cpumode)
{
	bool lbr = s->branches.count && is_call_stack(event);
	/* Among waits, some may have a chain and the others a dump. */
	bool dump = s->user_regs.abi && event->attr.sample_type & PERF_SAMPLE_STACK_USER &&
		    (s->stack.count || kernel_part(&s->callchain) == s->callchain.count);

	k->cut = !lbr && !dump && reaches_limit(event, &s->callchain) &&
			 callchains_limit(event) <= k->max_depth
		     ? CUT_BY_SIZE
		     : CUT_NOT;
	if (!lbr && !dump && unwinder_has_link(event))
		return unwinder_add_link_caller(&k->unwinder, event, s, thread->process->space,
						&k->words);
	if (!lbr && !dump)
		return s->callchain;

	uint64_t user = kernel_part(&s->callchain);

	k->words.size = 0;
	pd_put(&k->words, s->callchain.data, 8 * user);
	if (!user && cpumode == PERF_RECORD_MISC_KERNEL)
		pd_put(&k->words, (uint64_t[]){ (uint64_t)PERF_CONTEXT_KERNEL, s->ip }, 16);

	size_t before = k->words.size;

	if (lbr)
		put_call_stack(k, s, user, cpumode);
	else
		k->cut = unwinder_walk(&k->unwinder, event, s, thread->process->space, k->max_depth,
				       &k->words);
	return k->words.size == before ? s->callchain
				       : (struct pd_items){ k->words.data, k->words.size / 8 };
}

uint32_t callchains_node(struct callchains *k, const struct pd_event *event,
			 const struct pd_sample *sample, const struct thread *thread,
			 unsigned cpumode)
{
	struct stack_frame leaf = { machine_space(k->symbolizer->machine, thread, cpumode),
				    sample->ip };
	struct callchain_cursor w;

	/* The innermost address varies far more than its callers do, so it is kept apart. */
	bool has_chain =
	    callchains_begin(k, &w, thread, chain_of(k, event, sample, thread, cpumode), &leaf);
	uint32_t callers = has_chain ? callchains_callers(k, &w) : 0;

	return symbolizer_push(k->symbolizer, callers, location_of(k, leaf));
}

void callchains_list(struct callchains *k, const struct pd_event *event,
		     const struct pd_sample *sample, const struct thread *thread, unsigned cpumode,
		     struct frame_list *list)
{
	const struct machine *machine = k->symbolizer->machine;
	struct stack_frame frame = { machine_space(machine, thread, cpumode), sample->ip };
	size_t max_depth = k->max_depth, unwound = 0;
	struct callchain_cursor w;

	k->frame_sps.size = list->count = 0;
	k->unwinder.frame_sps = &k->frame_sps;
	k->max_depth = STACK_DEPTH_MAX;
	callchains_begin(k, &w, thread, chain_of(k, event, sample, thread, cpumode), &frame);
	k->max_depth = max_depth;
	k->unwinder.frame_sps = NULL;
	do {
		bool has_sp = frame.space == thread->process->space && unwound < k->frame_sps.size;

		*PD_PUSH(*list) =
		    (struct listed_frame){ location_of(k, frame), frame.address,
					   has_sp ? pd_load64(k->frame_sps.data + unwound) : 0 };
		unwound += has_sp ? sizeof(uint64_t) : 0;
	} while (next_frame(&w, &frame));
}
