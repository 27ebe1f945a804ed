#include "pdhist/count/stacks.h"

#include <stdlib.h>

enum { BITS_MIN = 9, BITS_MAX = 18 };

/* Where a walk along a chain stands. */
struct walk {
	const struct machine *machine;
	const struct thread *thread;
	struct pd_items words;
	uint64_t next;
	const struct space *space;
	bool exact; /* the next address was sampled, not to be returned to */
};

static bool is_call_stack(const struct pd_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

bool stacks_recorded(const struct pd_event *event)
{
	return event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER) ||
	       is_call_stack(event);
}

static void new_slots(struct stacks *k, unsigned bits)
{
	free(k->slots);
	k->slots = pd_alloc((size_t)1 << bits, sizeof(*k->slots));
	k->bits = bits;
	k->misses = 0;
}

void stacks_init(struct stacks *k, struct namer *namer, size_t max_depth)
{
	*k = (struct stacks){ .namer = namer,
			      .unwinder.resolver = &namer->resolver,
			      .max_depth = max_depth };
	new_slots(k, BITS_MIN);
}

void stacks_forget(struct stacks *k)
{
	new_slots(k, BITS_MIN);
}

void stacks_finish(struct stacks *k)
{
	unwinder_finish(&k->unwinder);
	free(k->words.data);
	free(k->frames.items);
	free(k->slots);
}

/* A call that ends a function returns to the next one, so look one byte back. */
static inline bool next_frame(struct walk *w, struct stack_frame *frame)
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

static inline uint64_t stir(uint64_t hash, uint64_t word, uint64_t odd)
{
	hash = (hash ^ word) * odd;
	return hash ^ hash >> 31;
}

/* Of the rest of the walk, and of all that decides what its addresses mean. */
static void fingerprint(const struct walk *w, uint64_t print[2])
{
	uint64_t a =
	    pd_hash(pd_hash(0, w->thread->process->space->version), w->machine->kernel->version);
	uint64_t b = pd_hash(a, w->space->version);

	a = pd_hash(b, a);
	for (uint64_t n = w->next; n < w->words.count; n++) {
		a = stir(a, pd_word(&w->words, n), 0x9e3779b97f4a7c15);
		b = stir(b, pd_word(&w->words, n), 0xd6e8feb86659fd93);
	}
	print[0] = pd_hash(a, 0) | 1; /* never that of an empty slot */
	print[1] = b;
}

static uint32_t name_callers(struct stacks *k, struct walk *w)
{
	struct stack_frame frame;
	uint32_t node = 0;

	while (k->frames.count + 1 < k->max_depth && next_frame(w, &frame))
		*PD_PUSH(k->frames) = frame;
	while (k->frames.count) {
		frame = k->frames.items[--k->frames.count];
		node =
		    namer_push(k->namer, node, namer_place(k->namer, frame.space, frame.address));
	}
	return node;
}

static uint32_t callers_of(struct stacks *k, struct walk *w)
{
	uint64_t print[2];

	fingerprint(w, print);

	struct callers_slot *slot = &k->slots[print[0] >> (64 - k->bits)];

	if (slot->print[0] == print[0] && slot->print[1] == print[1])
		return slot->node;
	if (++k->misses > (size_t)1 << k->bits && k->bits < BITS_MAX) {
		new_slots(k, k->bits + 3);
		slot = &k->slots[print[0] >> (64 - k->bits)];
	}
	*slot = (struct callers_slot){ { print[0], print[1] }, name_callers(k, w) };
	return slot->node;
}

/* The number of words before the user's part. */
static uint64_t kernel_part(const struct pd_items *chain)
{
	uint64_t n = 0;

	while (n < chain->count && pd_word(chain, n) != (uint64_t)PERF_CONTEXT_USER)
		n++;
	return n;
}

/* The hardware keeps the calls that have not returned.  Each is written as if returned to. */
static void put_call_stack(struct stacks *k, const struct pd_sample *s, uint64_t user,
			   unsigned cpumode)
{
	pd_put64(&k->words, (uint64_t)PERF_CONTEXT_USER);
	pd_put64(&k->words, user + 1 < s->callchain.count      ? pd_word(&s->callchain, user + 1)
			    : cpumode == PERF_RECORD_MISC_USER ? s->ip
							       : pd_word(&s->branches, 1));
	for (uint64_t n = 0; n < s->branches.count; n++)
		pd_put64(&k->words, pd_word(&s->branches, 3 * n) + 1);
}

static struct pd_items chain_of(struct stacks *k, const struct pd_event *event,
				const struct pd_sample *s, const struct thread *thread,
				unsigned cpumode)
{
	bool lbr = s->branches.count && is_call_stack(event);
	bool dump = s->user_regs.abi && event->attr.sample_type & PERF_SAMPLE_STACK_USER;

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
		unwinder_walk(&k->unwinder, event, s, thread->process->space, k->max_depth,
			      &k->words);
	return k->words.size == before ? s->callchain
				       : (struct pd_items){ k->words.data, k->words.size / 8 };
}

uint32_t stacks_node(struct stacks *k, const struct pd_event *event, const struct pd_sample *sample,
		     const struct thread *thread, unsigned cpumode)
{
	const struct machine *machine = k->namer->resolver.machine;
	struct walk w = { .machine = machine,
			  .thread = thread,
			  .space = thread->process->space,
			  .exact = true,
			  .words = chain_of(k, event, sample, thread, cpumode) };
	struct stack_frame leaf = { machine_space(machine, thread, cpumode), sample->ip };

	/* The innermost address varies far more than its callers do, so it is kept apart. */
	uint32_t callers = next_frame(&w, &leaf) ? callers_of(k, &w) : 0;

	return namer_push(k->namer, callers, namer_place(k->namer, leaf.space, leaf.address));
}
