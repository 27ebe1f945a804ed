#include "pdrecord/step/merge.h"

#include <stdlib.h>
#include <sys/param.h>

/* Where the merge stands in one ring. */
struct cursor {
	struct item item; /* the record at `place` */
	uint64_t place, head;
	struct pd_buffer joined;
	uint64_t lost_by_kernel, lost_in_stream; /* as the LOST records of each add up */
	size_t largest;				 /* of the ring's records so far */
};

struct merge {
	struct capture *capture;
	bool orders_samples;
	merge_take_fn *take;
	void *context;
	struct cursor *cursors;
	struct cursor **heap; /* of those that have a record to give, the earliest first */
	size_t heap_size;
};

struct merge *merge_new(struct capture *c, bool orders_samples, merge_take_fn *take, void *context)
{
	struct merge *m = pd_alloc(1, sizeof(*m));

	*m = (struct merge){ c,
			     orders_samples,
			     take,
			     context,
			     .cursors = pd_alloc(c->buffers->count, sizeof(struct cursor)),
			     .heap = pd_alloc(c->buffers->count, sizeof(struct cursor *)) };
	for (size_t n = 0; n < c->buffers->count; n++)
		m->cursors[n].item.buffer = &c->buffers->items[n];
	return m;
}

static bool parse(const struct capture *c, struct item *item)
{
	const struct event *owner = item->buffer->owner->event;
	bool is_alone = owner->has_own_ring || owner->is_hidden;

	item->layout = is_alone ? capture_layout(c, owner) : pd_event_of(&c->meta, &item->rec);
	if (!item->layout)
		return false;
	item->event = &c->events->items[item->layout->index];
	item->reading = NULL;
	return item->rec.type == PERF_RECORD_SAMPLE
		   ? pd_parse_sample(item->layout, &item->rec, &item->fields)
		   : pd_parse_trailer(item->layout, &item->rec, &item->fields);
}

/* A record that is far ahead shows that the clock has been set back, or cannot be read. */
static bool is_for_later(const struct capture *c, uint64_t time)
{
	return time > c->time && time - c->time < PD_SECOND && !c->is_last_pass;
}

/* Make the cursor's item a LOST record of what is new in that total.  False if nothing is. */
static bool tell_lost(struct cursor *cursor, uint64_t total)
{
	struct item *item = &cursor->item;

	if (total <= cursor->lost_in_stream)
		return false;
	cursor->joined.size = 0;
	pd_record_begin(&cursor->joined, PERF_RECORD_LOST, 0);
	pd_put64(&cursor->joined, item->buffer->owner->id);
	pd_put64(&cursor->joined, total - cursor->lost_in_stream);
	pd_put_trailer(&cursor->joined, item->layout, &item->fields);
	item->rec = pd_record_end(&cursor->joined, 0);
	cursor->lost_in_stream = total;
	return true;
}

/*
 * The kernel reports a loss only along with the ring's next record, which may come much later or
 * never.  So we report it at the place where it began, before any later record of another ring.
 * Before Linux 6.0 we cannot ask for the count, and a ring with no room left stands for one loss.
 */
static void tell_new_losses(struct merge *m, struct cursor *cursor)
{
	const struct capture *c = m->capture;
	struct item *item = &cursor->item;
	const struct counter *owner = item->buffer->owner;

	const struct ring *ring = &item->buffer->ring;
	bool is_counted = event_counts_losses(owner->event);
	size_t room = ring->size - MAX(item->buffer->most_used, ring_used(ring));

	item->buffer->most_used = 0;
	if (room > (is_counted ? PD_RECORD_MAX : cursor->largest))
		return;
	item->event = owner->event;
	item->layout = capture_layout(c, owner->event);
	item->fields = (struct pd_sample){ .time = sample_clock_read(c->clock),
					   .id = owner->id,
					   .pid = -1,
					   .tid = -1,
					   .cpu = owner->cpu };
	if (tell_lost(cursor, is_counted ? buffer_count_lost(item->buffer, c->set)
					 : cursor->lost_by_kernel + 1))
		m->take(m->context, item);
}

/* Go on to the next record that must wait its turn.  False if this pass has no more. */
static bool advance(struct merge *m, struct cursor *cursor)
{
	struct item *item = &cursor->item;

	while (ring_is_before(cursor->place, cursor->head)) {
		item->rec = ring_record(&item->buffer->ring, cursor->place, &cursor->joined);

		bool is_sound = parse(m->capture, item);
		bool is_ordered = item->rec.type != PERF_RECORD_SAMPLE || m->orders_samples;

		if (is_sound && is_ordered && is_for_later(m->capture, item->fields.time))
			return false;
		cursor->place += item->rec.size;
		cursor->largest = MAX(cursor->largest, item->rec.size);
		if (is_sound && item->rec.type == PERF_RECORD_LOST) {
			item->buffer->most_used = 0;
			cursor->lost_by_kernel += pd_lost_count(&item->rec);
			is_sound = tell_lost(cursor, cursor->lost_by_kernel);
		}
		if (is_sound && is_ordered)
			return true;
		if (is_sound)
			m->take(m->context, item);
	}
	tell_new_losses(m, cursor);
	return false;
}

/* The main rings come first in the array, and a switch's sample must precede its record. */
static bool is_earlier(const struct cursor *a, const struct cursor *b)
{
	return a->item.fields.time != b->item.fields.time
		   ? a->item.fields.time < b->item.fields.time
		   : a > b;
}

static void sift_down(struct merge *m, size_t at)
{
	struct cursor *moved = m->heap[at];

	for (size_t child; (child = 2 * at + 1) < m->heap_size; at = child) {
		child += child + 1 < m->heap_size && is_earlier(m->heap[child + 1], m->heap[child]);
		if (!is_earlier(m->heap[child], moved))
			break;
		m->heap[at] = m->heap[child];
	}
	m->heap[at] = moved;
}

void merge_pass(struct merge *m)
{
	struct capture *c = m->capture;
	struct cursor *end = m->cursors + c->buffers->count;

	for (struct cursor *cursor = m->cursors; cursor < end; cursor++) {
		const struct cpu_buffer *buffer = cursor->item.buffer;

		cursor->head = ring_head(&buffer->ring);
		if (!buffer->owner->event->has_own_ring &&
		    ring_used(&buffer->ring) + PD_RECORD_MAX >= buffer->ring.size)
			c->overflow_time = c->time;
		if (advance(m, cursor))
			m->heap[m->heap_size++] = cursor;
	}
	for (size_t n = m->heap_size / 2; n--;)
		sift_down(m, n);
	while (m->heap_size) {
		m->take(m->context, &m->heap[0]->item);
		if (!advance(m, m->heap[0]))
			m->heap[0] = m->heap[--m->heap_size];
		sift_down(m, 0);
	}
	for (struct cursor *cursor = m->cursors; cursor < end; cursor++) {
		const struct event *event = cursor->item.buffer->owner->event;

		buffer_release(cursor->item.buffer, cursor->place);
		c->losses.amounts[PD_LOSS_UNCOUNTED] +=
		    c->is_last_pass && !event_counts_losses(event) && event_losses_matter(event) &&
		    cursor->lost_in_stream > cursor->lost_by_kernel;
	}
}

void merge_free(struct merge *m)
{
	for (size_t n = 0; n < m->capture->buffers->count; n++)
		free(m->cursors[n].joined.data);
	free(m->cursors);
	free(m->heap);
	free(m);
}
