#include "pdinject/call/during.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/message.h"

/* How long the stream waits for a call's return, once the call would be slow. */
#define HOLD_MAX UINT64_C(10000000000)

enum { HELD_BYTES_MAX = 128 << 20 };

struct held {
	TAILQ_ENTRY(held) in_stream, in_thread;
	bool is_undecided; /* and then it is in its thread's list */
	int32_t tid;
	uint64_t time;
	struct pd_record rec;
	unsigned char bytes[];
};

TAILQ_HEAD(held_list, held);

struct during {
	uint64_t slow, now;
	const struct open_calls *calls;
	const struct sink *next;
	struct held_list all;
	struct pd_map undecided; /* by tid: a held_list that is not empty */
	size_t bytes;
	uint64_t slow_calls, given_up;
};

struct during *during_new(uint64_t slow, const struct open_calls *calls, const struct sink *next)
{
	struct during *d = pd_alloc(1, sizeof(*d));

	*d = (struct during){ slow, .calls = calls, .next = next };
	TAILQ_INIT(&d->all);
	return d;
}

static struct held *hold(struct during *d, const struct pd_record *rec, uint64_t time)
{
	struct held *h = pd_resize(NULL, 1, sizeof(*h) + rec->size);

	*h = (struct held){ .time = time, .rec = *rec };
	h->rec.data = memcpy(h->bytes, rec->data, rec->size);
	TAILQ_INSERT_TAIL(&d->all, h, in_stream);
	d->bytes += sizeof(*h) + rec->size;
	return h;
}

static void release(struct during *d, struct held *h)
{
	TAILQ_REMOVE(&d->all, h, in_stream);
	d->bytes -= sizeof(*h) + h->rec.size;
	free(h);
}

static void decide(struct during *d, struct held *h, bool is_kept)
{
	struct held_list *list = pd_map_get(&d->undecided, (uint32_t)h->tid);

	TAILQ_REMOVE(list, h, in_thread);
	if (TAILQ_EMPTY(list))
		free(pd_map_set(&d->undecided, (uint32_t)h->tid, NULL));
	h->is_undecided = false;
	if (!is_kept)
		release(d, h);
}

static struct held *last_undecided(const struct during *d, int32_t tid)
{
	struct held_list *list = pd_map_get(&d->undecided, (uint32_t)tid);

	return list ? TAILQ_LAST(list, held_list) : NULL;
}

static void give_up(struct during *d, struct held *h)
{
	const struct caller *caller = caller_find(d->calls, h->tid);

	const struct open_call *call = caller ? caller->innermost : NULL;

	while (call && call->outer)
		call = call->outer;
	d->given_up += call && call->start <= h->time &&
		       (d->now - call->start >= d->slow || d->bytes > HELD_BYTES_MAX);
	decide(d, h, false);
}

static void write_decided(struct during *d, const struct pd_chunk *chunk, bool is_at_end)
{
	for (struct held *h; (h = TAILQ_FIRST(&d->all));) {
		if (!h->is_undecided) { /* NOLINT(clang-analyzer-unix.Malloc): it misreads TAILQ */
			sink_push(d->next, &h->rec, chunk);
			release(d, h);
		} else if (is_at_end || d->bytes > HELD_BYTES_MAX ||
			   d->now - h->time > d->slow + HOLD_MAX) {
			give_up(d, h);
		} else {
			return;
		}
	}
}

void during_pass(struct during *d, const struct pd_record *rec, const struct pd_chunk *chunk,
		 uint64_t time)
{
	d->now = MAX(d->now, time);
	write_decided(d, chunk, false);
	if (TAILQ_EMPTY(&d->all))
		sink_push(d->next, rec, chunk);
	else
		hold(d, rec, time);
}

static bool has_open_calls(const struct during *d, int32_t tid)
{
	const struct caller *caller = caller_find(d->calls, tid);

	return caller &&
	       (caller->innermost || caller->system_call || !TAILQ_EMPTY(&caller->suspended));
}

void during_offer(struct during *d, const struct pd_record *rec, const struct pd_chunk *chunk,
		  uint64_t time, int32_t tid)
{
	write_decided(d, chunk, false); /* first, as this sample may decide the earlier ones */
	d->now = MAX(d->now, time);
	if (!has_open_calls(d, tid))
		return;

	struct held *h = hold(d, rec, time);
	struct held_list *list = pd_map_get(&d->undecided, (uint32_t)tid);

	if (!list) {
		list = pd_alloc(1, sizeof(*list));
		TAILQ_INIT(list);
		pd_map_set(&d->undecided, (uint32_t)tid, list);
	}
	h->tid = tid;
	h->is_undecided = true;
	TAILQ_INSERT_TAIL(list, h, in_thread);
}

void during_note_call(struct during *d, int32_t tid, uint64_t start, uint64_t duration)
{
	if (duration < d->slow)
		return;
	d->slow_calls++;
	for (struct held *h; (h = last_undecided(d, tid)) && h->time >= start;)
		decide(d, h, true);
}

void during_settle(struct during *d, int32_t tid)
{
	for (struct held *h; !has_open_calls(d, tid) && (h = last_undecided(d, tid));)
		decide(d, h, false);
}

void during_finish(struct during *d, const struct pd_chunk *chunk)
{
	write_decided(d, chunk, true);
	if (!d->slow_calls)
		pd_warn("--during: no call was seen to take %g ms, so no sample is left; pdhist "
			"--latency shows how long they took",
			(double)d->slow / 1e6);
	if (d->given_up)
		pd_warn("--during: %" PRIu64
			" samples are left out, as nothing showed in time that their "
			"calls were slow; record with --call-graph dwarf, or sample less often",
			d->given_up);
	pd_map_free(&d->undecided, NULL);
	free(d);
}
