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
	uint64_t number; /* its key in the map */
	size_t turn;
	uint64_t used;			      /* when the bucket's last wait ended */
	PD_ARRAY(struct sampled_stack) burst; /* the oldest first */
	PD_ARRAY(struct timed_row) queued;    /* rows that came while `burst` was empty */
};

/* It is lent until the next call. */
static struct bucket *bucket_at(struct imputer *s, uint64_t number, uint64_t time)
{
	if (s->buckets.count == BUCKETS_MAX)
		imputer_clear(s);

	struct bucket *b = pd_map_get(&s->buckets, number);

	if (!b) {
		b = pd_alloc(1, sizeof(*b));
		b->number = number;
		pd_map_set(&s->buckets, number, b);
	}
	b->used = time;
	return b;
}

static struct bucket *own_bucket(struct imputer *s, struct wait_key key, bool of_runnable)
{
	uint64_t class = 2 * key.class + of_runnable;

	return bucket_at(s, class << 32 | (uint32_t)key.thread->tid, key.time);
}

/* Siblings have one creator, and one name but for its digits.  NULL unless the thread is new. */
static struct bucket *siblings_bucket(struct imputer *s, struct wait_key key)
{
	const struct thread *thread = key.thread;

	if (!thread->started || key.time - thread->started >= NEW_THREAD_AGE || !thread->comm)
		return NULL;

	uint64_t hash = pd_hash(key.class, (uint32_t)thread->creator);

	for (const unsigned char *c = (const unsigned char *)thread->comm; *c; c++)
		hash = isdigit(*c) ? hash : pd_hash(hash, *c);
	return bucket_at(s, hash | UINT64_C(1) << 63, key.time);
}

static void bucket_free(void *bucket)
{
	free(((struct bucket *)bucket)->burst.items);
	free(bucket);
}

static void give_next_stack(struct bucket *b, struct pd_row *row)
{
	if (!b || !b->burst.count)
		return;

	const struct sampled_stack *stack = &b->burst.items[b->turn++ % b->burst.count];

	row->frame = stack->frame;
	row->stack = stack->stack;
	row->cut = stack->cut;
	row->mode = stack->mode;
	row->waker = stack->waker;
}

static void count_with_next(struct imputer *s, struct bucket *b, struct timed_row timed)
{
	give_next_stack(b, &timed.row);
	s->count(s->context, &timed);
}

static void release(struct imputer *s, struct bucket *b, uint64_t until)
{
	size_t due = 0;

	while (due < b->queued.count && b->queued.items[due].start < until)
		count_with_next(s, b, b->queued.items[due++]);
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

static void add_to_burst(struct imputer *s, struct bucket *b, uint64_t time,
			 const struct pd_row *row)
{
	if (!b)
		return;

	size_t stale = b->burst.count == BURST_STACKS;

	while (stale < b->burst.count && b->burst.items[stale].time + BURST_LENGTH < time)
		stale++;
	b->burst.count -= stale;
	if (stale)
		memmove(b->burst.items, b->burst.items + stale,
			b->burst.count * sizeof(*b->burst.items));
	*PD_PUSH(b->burst) =
	    (struct sampled_stack){ time, row->frame, row->stack, row->cut, row->mode, row->waker };
	if (b->queued.count)
		release(s, b, UINT64_MAX);
}

void imputer_add_stack(struct imputer *s, struct wait_key key, const struct pd_row *row)
{
	add_to_burst(s, siblings_bucket(s, key), key.time, row);
	add_to_burst(s, own_bucket(s, key, false), key.time, row);
	if (key.was_runnable)
		add_to_burst(s, own_bucket(s, key, true), key.time, row);
}

void imputer_impute(struct imputer *s, struct wait_key key, struct timed_row timed)
{
	give_next_stack(siblings_bucket(s, key), &timed.row);

	struct bucket *b = own_bucket(s, key, false);

	if (key.was_runnable && b->burst.count) {
		give_next_stack(b, &timed.row);
		b = own_bucket(s, key, true);
	}
	if (b->burst.count) {
		count_with_next(s, b, timed);
		return;
	}
	*PD_PUSH(b->queued) = timed;
	if (++s->queued == QUEUED_MAX)
		imputer_flush(s, UINT64_MAX);
}

uint64_t imputer_flush(struct imputer *s, uint64_t until)
{
	uint64_t earliest = UINT64_MAX;
	size_t at = 0;

	for (struct bucket *b; s->queued && (b = pd_map_next(&s->buckets, &at));) {
		release(s, b, until);
		earliest = b->queued.count ? MIN(earliest, b->queued.items->start) : earliest;
	}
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
