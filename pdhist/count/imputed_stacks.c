#include "pdhist/count/imputed_stacks.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#define UNUSED_MAX UINT64_C(60000000000) /* nanoseconds for which a series keeps a stack */

enum {
	/*
	 * Stacks may be sampled in bursts.  All the stacks of the last burst are used in turn, so
	 * that one of them does not stand for the whole gap after it.
	 */
	BURST_STACKS = 16,
	BURST_LENGTH = 20000000, /* nanoseconds */
	NEW_THREAD_AGE = 1000000000,
	BUCKETS_MAX = 1 << 16,
	QUEUED_MAX = 1 << 17,
};

struct sampled_stack {
	uint64_t time;
	uint32_t frame, stack, cut, mode, waker;
};

struct bucket {
	uint64_t number;   /* its key in the map */
	uint64_t siblings; /* a hash that its siblings' buckets of this class share; or 0 */
	size_t turn, sampled;
	uint64_t used;			      /* when the bucket's last wait ended */
	PD_ARRAY(struct sampled_stack) burst; /* the oldest first */
	PD_ARRAY(struct timed_row) queued;    /* rows that came while `burst` was empty */
};

/* The buckets that lend to siblings, by `siblings` and then by time. */
struct lenders {
	PD_ARRAY(const struct bucket *) all;
};

/*
 * Siblings are new threads that one process has started, and that have one name.  Numbered threads
 * count as one name; numbered programs do not.
 */
static uint64_t siblings_of(struct wait_key key)
{
	const struct thread *thread = key.thread;

	if (!thread->started || key.time - thread->started >= NEW_THREAD_AGE || !thread->comm)
		return 0;

	bool is_process = thread->tid == thread->process->pid;
	uint64_t hash = pd_hash(key.class, (uint32_t)thread->creator);

	for (const unsigned char *c = (const unsigned char *)thread->comm; *c; c++)
		hash = isdigit(*c) && !is_process ? hash : pd_hash(hash, *c);
	return hash;
}

/* It is lent until the next call. */
static struct bucket *bucket_of(struct imputer *s, struct wait_key key, bool of_runnable)
{
	if (s->buckets.count == BUCKETS_MAX)
		imputer_clear(s);

	uint64_t number = (uint64_t)(2 * key.class + of_runnable) << 32 | (uint32_t)key.thread->tid;
	struct bucket *b = pd_map_get(&s->buckets, number);

	if (!b) {
		b = pd_alloc(1, sizeof(*b));
		b->number = number;
		pd_map_set(&s->buckets, number, b);
	}
	b->siblings = of_runnable ? 0 : siblings_of(key);
	b->used = key.time;
	return b;
}

static void bucket_free(void *bucket)
{
	free(((struct bucket *)bucket)->burst.items);
	free(bucket);
}

static void give_stack(struct pd_row *row, const struct sampled_stack *stack)
{
	row->frame = stack->frame;
	row->stack = stack->stack;
	row->cut = stack->cut;
	row->mode = stack->mode;
	row->waker = stack->waker;
}

static void give_next_stack(struct pd_row *row, struct bucket *b)
{
	give_stack(row, &b->burst.items[b->turn++ % b->burst.count]);
}

static int compare_buckets(const struct bucket *a, const struct bucket *b)
{
	return a->siblings != b->siblings ? PD_COMPARE(a->siblings, b->siblings)
	       : a->used != b->used	  ? PD_COMPARE(a->used, b->used)
					  : PD_COMPARE(a->number, b->number);
}

static int compare_lenders(const void *left, const void *right)
{
	return compare_buckets(*(const struct bucket *const *)left,
			       *(const struct bucket *const *)right);
}

/*
 * The waits of threads that had none sampled are like those of threads that had just one, as in the
 * Good-Turing estimate.  A thread that waits often would otherwise lend far more than its share.
 */
static struct lenders find_lenders(const struct imputer *s)
{
	struct lenders lenders = { 0 };
	size_t at = 0;

	for (const struct bucket *b; s->queued && (b = pd_map_next(&s->buckets, &at));)
		if (b->siblings && b->sampled == 1)
			*PD_PUSH(lenders.all) = b;
	if (lenders.all.count)
		qsort(lenders.all.items, lenders.all.count, sizeof(const struct bucket *),
		      compare_lenders);
	return lenders;
}

/* The stack of the last sibling to have waited before b's thread, or else of the first; or NULL. */
static const struct sampled_stack *lent_to(const struct lenders *lenders, const struct bucket *b)
{
	const struct bucket **all = lenders->all.items;
	size_t low = 0;

	for (size_t high = lenders->all.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (compare_buckets(all[middle], b) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	low -= low && all[low - 1]->siblings == b->siblings;
	return low < lenders->all.count && all[low]->siblings == b->siblings ? all[low]->burst.items
									     : NULL;
}

/* `lent` serves if the bucket has no stack, and may be NULL. */
static void release(struct imputer *s, struct bucket *b, uint64_t until,
		    const struct sampled_stack *lent)
{
	size_t due = 0;

	for (; due < b->queued.count && b->queued.items[due].start < until; due++) {
		struct timed_row *timed = &b->queued.items[due];

		if (b->burst.count)
			give_next_stack(&timed->row, b);
		else if (lent)
			give_stack(&timed->row, lent);
		s->count(s->context, timed);
	}
	s->queued -= due;
	b->queued.count -= due;
	if (b->queued.count) {
		memmove(b->queued.items, b->queued.items + due,
			b->queued.count * sizeof(*b->queued.items));
		return;
	}
	free(b->queued.items);
	memset(&b->queued, 0, sizeof(b->queued));
}

static void add_stack(struct imputer *s, struct bucket *b, const struct pd_row *row)
{
	size_t stale = b->burst.count == BURST_STACKS;

	while (stale < b->burst.count && b->burst.items[stale].time + BURST_LENGTH < b->used)
		stale++;
	b->burst.count -= stale;
	if (stale)
		memmove(b->burst.items, b->burst.items + stale,
			b->burst.count * sizeof(*b->burst.items));
	*PD_PUSH(b->burst) = (struct sampled_stack){ b->used,  row->frame, row->stack,
						     row->cut, row->mode,  row->waker };
	b->sampled++;
	if (b->queued.count)
		release(s, b, UINT64_MAX, NULL);
}

void imputer_add_stack(struct imputer *s, struct wait_key key, const struct pd_row *row)
{
	add_stack(s, bucket_of(s, key, false), row);
	if (key.was_runnable)
		add_stack(s, bucket_of(s, key, true), row);
}

void imputer_impute(struct imputer *s, struct wait_key key, struct timed_row timed)
{
	struct bucket *b = bucket_of(s, key, false);

	if (key.was_runnable && b->burst.count) {
		give_next_stack(&timed.row, b); /* in case no better comes */
		b = bucket_of(s, key, true);
	}
	if (b->burst.count) {
		give_next_stack(&timed.row, b);
		s->count(s->context, &timed);
		return;
	}
	*PD_PUSH(b->queued) = timed;
	if (++s->queued == QUEUED_MAX)
		imputer_flush(s, UINT64_MAX);
}

uint64_t imputer_flush(struct imputer *s, uint64_t until)
{
	struct lenders lenders = find_lenders(s);
	uint64_t earliest = UINT64_MAX;
	size_t at = 0;

	for (struct bucket *b; s->queued && (b = pd_map_next(&s->buckets, &at));) {
		if (b->queued.count)
			release(s, b, until, lent_to(&lenders, b));
		earliest = b->queued.count ? MIN(earliest, b->queued.items->start) : earliest;
	}
	free(lenders.all.items);
	return earliest;
}

void imputer_pin_names(struct imputer *s, uint64_t now, struct pinned_names *pinned)
{
	struct pd_map kept = { 0 };
	size_t at = 0;

	for (struct bucket *b; (b = pd_map_next(&s->buckets, &at));) {
		if (!b->queued.count && b->used + UNUSED_MAX < now) {
			bucket_free(b);
			continue;
		}
		pd_map_set(&kept, b->number, b);
		for (size_t n = 0; n < b->queued.count; n++)
			pinned_add_row(pinned, &b->queued.items[n].row);
		for (size_t n = 0; n < b->burst.count; n++) {
			*PD_PUSH(pinned->strings) = &b->burst.items[n].waker;
			*PD_PUSH(pinned->frames) = &b->burst.items[n].frame;
			*PD_PUSH(pinned->nodes) = &b->burst.items[n].stack;
		}
	}
	pd_map_free(&s->buckets, NULL);
	s->buckets = kept;
}

void imputer_clear(struct imputer *s)
{
	imputer_flush(s, UINT64_MAX);
	pd_map_free(&s->buckets, bucket_free);
}
