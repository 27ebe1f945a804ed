/*
 * A round is a few sorted runs, one per CPU.  They are found as they are read, stay where they
 * are, and are merged through a heap only as far as the mode needs.
 */
#include "common/stream/order.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/record/private.h"

enum { SHORT_SPAN = 512, JOINED_MAX = 16 << 10 };

/* Records that lie end to end, with times that never fall. */
struct run {
	const unsigned char *pos, *end;
	uint64_t last;		      /* the time of its last record */
	uint64_t serial;	      /* runs are numbered in input order, which breaks ties */
	const struct pd_event *event; /* if it holds nothing but this event's samples */
	struct pd_chunk *chunk;
	struct run *next_spare;
};

struct head {
	uint64_t time; /* of the run's first record */
	struct run *run;
};

struct heap {
	struct head *items;
	size_t count, capacity;
};

struct pd_order {
	struct pd_reader *in;
	unsigned modes;
	size_t max_bytes;
	struct pd_order_counts counts;
	const struct pd_order_watcher *watcher;

	struct heap heaps[2]; /* the second has the samples, when they need no order of their own */
	struct head open;     /* the run that is still growing */
	struct heap *open_heap;
	struct run *spare;
	uint64_t serial;
	struct pd_chunk *lent;

	uint64_t latest;     /* the greatest time seen */
	uint64_t next_limit; /* what that was at the last round */
	uint64_t limit;	     /* times up to this are due */
	uint64_t passed;     /* the greatest time handed over */
	bool releasing, ended;
	bool interleaved;	/* the last span was a few samples */
	struct pd_record round; /* the record that waits for the release */
	int spool;
	unsigned char joined[JOINED_MAX];
};

static inline uint64_t time_of(const struct pd_event *event, const struct pd_record *rec)
{
	const struct pd_layout *l = &event->layout;
	uint64_t time = 0;

	if (rec->type == PERF_RECORD_SAMPLE)
		time = l->time && rec->size >= l->fixed ? pd_load64(rec->data + l->time) : 0;
	else if (l->trailer_time && rec->size >= (uint32_t)PD_HEADER_SIZE + l->trailer)
		time = pd_load64(rec->data + pd_trailer_end(l, rec) - l->trailer_time);
	return time == UINT64_MAX ? 0 : time;
}

static uint64_t time_of_other(const struct pd_record *rec)
{
	uint64_t time = pd_is_private(rec) ? pd_load64(rec->data + PD_PRIVATE_TIME_AT) : 0;

	return time == UINT64_MAX ? 0 : time;
}

uint64_t pd_record_time(const struct pd_meta *meta, const struct pd_record *rec)
{
	const struct pd_event *event = rec->type < PD_RECORD_ATTR ? pd_event_of(meta, rec) : NULL;

	return event ? time_of(event, rec) : time_of_other(rec);
}

struct pd_order *pd_order_new(struct pd_reader *in, unsigned modes, size_t max_bytes,
			      const struct pd_order_watcher *watcher)
{
	struct pd_order *q = pd_alloc(1, sizeof(*q));

	*q = (struct pd_order){ in, modes, max_bytes, .watcher = watcher, .spool = -1 };
	return q;
}

static inline bool before(const struct head *a, const struct head *b)
{
	return a->time != b->time ? a->time < b->time : a->run->serial < b->run->serial;
}

static inline void replace_top(struct heap *heap, struct head head)
{
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		child +=
		    child + 1 < heap->count && before(&heap->items[child + 1], &heap->items[child]);
		if (!before(&heap->items[child], &head))
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = head;
}

static void close_run(struct pd_order *q)
{
	struct heap *heap = q->open_heap;

	if (!q->open.run)
		return;

	size_t at = heap->count;

	for (PD_PUSH(*heap); at && before(&q->open, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = q->open;
	q->open.run = NULL;
}

static struct run *open_run(struct pd_order *q, struct heap *heap, const unsigned char *pos,
			    uint64_t time)
{
	struct run *run = q->spare ? q->spare : pd_alloc(1, sizeof(*run));

	close_run(q);
	q->spare = run->next_spare;
	*run = (struct run){
		.pos = pos, .end = pos, .serial = q->serial++, .chunk = pd_chunk_hold(q->in->chunk)
	};
	q->open = (struct head){ .time = time, .run = run };
	q->open_heap = heap;
	q->counts.held += sizeof(*run) + sizeof(struct head);
	return run;
}

/*
 * The fast path: take all the samples that follow `sample` in order, straight from the reader's
 * window.  Among several events, they must have its id.
 */
static void extend_run(struct pd_reader *in, struct run *run, const unsigned char *sample)
{
	size_t id_at = in->meta.events.count > 1 ? in->meta.events.items[0]->layout.id : 0;
	const unsigned char *p = in->pos, *end = in->end, *previous = p;
	size_t fixed = run->event->layout.fixed, at = run->event->layout.time;
	uint64_t last = run->last, previous_time = last;

	if (id_at >= fixed)
		return;
	while ((size_t)(end - p) >= fixed && pd_load32(p) == PERF_RECORD_SAMPLE &&
	       (!id_at || pd_load64(p + id_at) == pd_load64(sample + id_at))) {
		size_t size = pd_load16(p + 6);
		uint64_t time = pd_load64(p + at);

		/* Where a later header lies is not known yet, so fetch all of small records. */
		for (size_t at_line = 0; at_line < size && at_line < 512; at_line += 64)
			__builtin_prefetch(p + 2048 + at_line);
		if (size < fixed || size > (size_t)(end - p) || time < last || time == UINT64_MAX ||
		    !pd_record_ends_well(p, size))
			break;
		previous_time = last;
		last = time;
		previous = p;
		p += size;
	}
	if (!pd_reader_goes_on(in, p)) { /* the reader is to check the last */
		p = previous;
		last = previous_time;
	}
	run->last = last;
	run->end = in->pos = p;
}

static void hold(struct pd_order *q, const struct pd_record *rec, const struct pd_event *sampled,
		 uint64_t time)
{
	struct heap *heap = &q->heaps[sampled && q->modes & PD_ORDER_SIDEBAND];
	struct run *run = q->open.run;

	if (!run || run->end != rec->data || time < run->last || heap != q->open_heap ||
	    run->chunk != q->in->chunk) {
		run = open_run(q, heap, rec->data, time);
		run->event = sampled;
	} else if (run->event != sampled) {
		run->event = NULL;
	}
	run->end += rec->size;
	run->last = time;
	if (time < q->passed)
		q->counts.late++;
	else if (run->event && q->in->pos == run->end && !q->watcher)
		extend_run(q->in, run, rec->data);
	q->counts.held += (size_t)(run->end - rec->data);
	if (q->latest < run->last)
		q->latest = run->last;
	if (sampled && time - 1 < q->counts.first_sample - 1)
		q->counts.first_sample = time;
	if (sampled && q->counts.last_sample < run->last)
		q->counts.last_sample = run->last;
}

/* The greatest time, at most limit, at which records of run still go before other. */
static inline uint64_t bound(const struct run *run, const struct head *other, uint64_t limit)
{
	uint64_t time = other->time - (other->run->serial < run->serial);

	return time < limit ? time : limit;
}

static const struct pd_event *sampled_event(const struct pd_meta *meta, const struct pd_record *rec)
{
	return rec->type == PERF_RECORD_SAMPLE ? pd_event_of(meta, rec) : NULL;
}

/* Move run past the span that ends at limit; returns the time of the record after it. */
static inline uint64_t cut_span(struct pd_order *q, struct run *run, uint64_t limit,
				struct pd_span *span)
{
	const struct pd_meta *meta = &q->in->meta;
	const unsigned char *p = run->pos + span->first.size;
	uint64_t time = 0, last = 0;

	bool is_mixed = q->modes & PD_ORDER_MIXED;

	span->event = run->event || is_mixed ? run->event : sampled_event(meta, &span->first);
	if ((run->event || is_mixed) && run->last <= limit) {
		p = run->end;
	} else if (run->event) {
		for (; (time = pd_load64(p + run->event->layout.time)) <= limit; last = time)
			p += pd_load16(p + 6);
	} else {
		for (struct pd_record rec; p < run->end; p += rec.size) {
			rec = pd_record_at(p);

			const struct pd_event *sampled = sampled_event(meta, &rec);

			time = sampled ? time_of(sampled, &rec) : pd_record_time(meta, &rec);
			if (time > limit || (sampled != span->event && !is_mixed))
				break;
			last = time;
		}
	}
	q->passed = q->passed < last ? last : q->passed;
	span->end = run->pos = p;
	return time;
}

static inline bool release(struct pd_order *q, uint64_t limit, struct pd_span *span)
{
	struct heap *heap = &q->heaps[0], *other = &q->heaps[1];

	if (other->count && (!heap->count || before(other->items, heap->items))) {
		other = heap;
		heap = &q->heaps[1];
	}
	if (!heap->count || heap->items[0].time > limit)
		return false;

	struct head top = heap->items[0];
	struct run *run = top.run;

	if (other->count)
		limit = bound(run, other->items, limit);
	for (size_t child = 1; heap == q->heaps && child <= 2 && child < heap->count; child++)
		limit = bound(run, &heap->items[child], limit);
	span->first = pd_record_at(run->pos);
	span->chunk = run->chunk;
	if (q->passed < top.time)
		q->passed = top.time;
	top.time = cut_span(q, run, limit, span);

	size_t size = (size_t)(span->end - span->first.data);

	if (run->pos == run->end) {
		q->passed = q->passed < run->last ? run->last : q->passed;
		q->lent = run->chunk;
		run->next_spare = q->spare;
		q->spare = run;
		size += sizeof(*run) + sizeof(struct head);
		top = heap->items[--heap->count];
	}
	q->counts.held -= size < q->counts.held ? size : q->counts.held;
	replace_top(heap, top);
	return true;
}

static inline void take_back(struct pd_order *q)
{
	if (q->lent)
		pd_chunk_release(q->lent);
	q->lent = NULL;
}

static enum pd_order_step at_once(struct pd_order *q, const struct pd_record *rec,
				  const struct pd_event *event, struct pd_span *span)
{
	*span = (struct pd_span){
		.first = *rec, .end = rec->data + rec->size, .event = event, .chunk = q->in->chunk
	};
	return PD_ORDER_SPAN;
}

/* Read until there is something to hand over; PD_ORDER_END says to go on with a release. */
static enum pd_order_step gather(struct pd_order *q, struct pd_span *span)
{
	struct pd_record rec;

	while (q->counts.held <= q->max_bytes) {
		q->ended = !pd_read(q->in, &rec);
		if (q->ended ||
		    (rec.type == PD_RECORD_FINISHED_ROUND && !(q->modes & PD_ORDER_ONE_ROUND))) {
			close_run(q);
			q->limit = q->ended ? UINT64_MAX : q->next_limit;
			q->next_limit = q->latest;
			if (!q->ended)
				q->round = rec;
			q->releasing = true;
			return PD_ORDER_END;
		}

		const struct pd_event *event =
		    rec.type < PD_RECORD_ATTR ? pd_event_of(&q->in->meta, &rec) : NULL;
		uint64_t time = event ? time_of(event, &rec) : time_of_other(&rec);

		if (event && (rec.type != PERF_RECORD_SAMPLE || rec.size < event->layout.fixed))
			event = NULL;
		if (!time)
			return at_once(q, &rec, event, span);
		hold(q, &rec, event, time);
		if (q->watcher)
			q->watcher->watch(q->watcher->context, &rec, event, time);
	}
	close_run(q);
	return PD_ORDER_FULL;
}

/* Busy CPUs take turns with every sample, and then a span for each costs more than a copy. */
static bool join(struct pd_order *q, struct pd_span *span)
{
	struct heap heap = q->heaps[0];
	uint64_t limit = q->limit, passed = q->passed;
	size_t used = 0;

	while (q->releasing && heap.count && heap.items[0].time <= limit) {
		struct run *run = heap.items[0].run;
		const unsigned char *p = run->pos;
		size_t size = pd_load16(p + 6);

		if (!run->event || p + size == run->end || size > JOINED_MAX - used)
			break;
		memcpy(q->joined + used, p, size);
		used += size;
		run->pos = p + size;
		passed = passed < heap.items[0].time ? heap.items[0].time : passed;
		replace_top(&heap,
			    (struct head){ pd_load64(p + size + run->event->layout.time), run });
	}
	q->passed = passed;
	q->counts.held -= used < q->counts.held ? used : q->counts.held;
	*span = (struct pd_span){ .first = pd_record_at(q->joined), .end = q->joined + used };
	return used;
}

enum pd_order_step pd_order_next(struct pd_order *q, struct pd_span *span)
{
	take_back(q);
	if (!q->releasing) {
		enum pd_order_step step = gather(q, span);

		if (step != PD_ORDER_END)
			return step;
	}
	if (q->interleaved && join(q, span))
		return PD_ORDER_SPAN;
	if (release(q, q->limit, span)) {
		q->interleaved = q->modes & PD_ORDER_JOINED && span->event &&
				 span->end - span->first.data < SHORT_SPAN;
		return PD_ORDER_SPAN;
	}
	if (q->ended)
		return PD_ORDER_END;
	q->releasing = false;
	return at_once(q, &q->round, NULL, span);
}

bool pd_order_drain(struct pd_order *q, struct pd_span *span)
{
	uint64_t passed = q->passed;

	take_back(q);
	close_run(q);

	bool more = release(q, UINT64_MAX, span);

	q->passed = passed; /* out of turn, so it makes nothing late */
	return more;
}

void pd_order_page_out(struct pd_order *q)
{
	for (struct heap *heap = q->heaps; heap < q->heaps + 2; heap++)
		for (size_t n = 0; n < heap->count; n++)
			pd_chunk_page_out(heap->items[n].run->chunk, &q->spool);
	q->counts.held = 0;
}

struct pd_order_counts pd_order_counts(const struct pd_order *q)
{
	return q->counts;
}

void pd_order_free(struct pd_order *q)
{
	for (struct pd_span span; pd_order_drain(q, &span);)
		continue;
	while (q->spare) {
		struct run *run = q->spare;

		q->spare = run->next_spare;
		free(run);
	}
	if (q->spool >= 0)
		close(q->spool);
	free(q->heaps[0].items);
	free(q->heaps[1].items);
	free(q);
}
