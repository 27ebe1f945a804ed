#include "pdrecord/sampler.h"

#include <inttypes.h>
#include <stdlib.h>

#include "pdrecord/header.h"
#include "pdrecord/totals.h"
#include "pdrecord/twins.h"

struct sampler {
	const struct options *opt;
	const struct event_list *events;
	const struct counters *set;
	const struct buffers *buffers;
	struct queue *queue;

	struct pd_meta meta; /* the same events, as a reader sees them */
	struct pd_buffer records;
	struct twins twins;
	struct pd_values totals;
	bool picky; /* some records are unwanted even when there is room */

	uint64_t *untold; /* for each event, dropped samples that no LOST record has told of */
	uint64_t kept, filtered, dropped, overflowed;
};

struct sampler *sampler_new(const struct options *opt, const struct event_list *events,
			    const struct counters *set, const struct buffers *buffers,
			    struct queue *queue)
{
	struct sampler *s = pd_alloc(1, sizeof(*s));

	*s = (struct sampler){ .opt = opt,
			       .events = events,
			       .set = set,
			       .buffers = buffers,
			       .queue = queue,
			       .picky = set->twins,
			       .untold = pd_alloc(events->count, sizeof(uint64_t)) };
	header_put_attrs(&s->records, events);
	for (size_t at = 0; at < s->records.size;) {
		struct pd_record rec = pd_record_at(s->records.data + at);

		pd_meta_absorb(&s->meta, &rec);
		at += rec.size;
	}
	s->records.size = 0;
	for (size_t i = 0; i < events->count; i++)
		s->picky |= events->items[i].filter.steps.count > 0;
	return s;
}

static bool is_unwanted(struct sampler *s, const struct pd_record *rec, int cpu)
{
	const struct pd_event *event = pd_event_of(&s->meta, rec);
	struct pd_sample sample;

	if (!event)
		return false;
	if (s->set->twins && twins_repeats(&s->twins, event, rec, cpu))
		return true;

	const struct filter *filter = &s->events->items[event->index].filter;
	bool fails = rec->type == PERF_RECORD_SAMPLE && filter->steps.count &&
		     pd_parse_sample(event, rec, &sample) && !filter_keeps(filter, &sample);

	s->filtered += fails;
	return fails;
}

/* Whether to keep a record.  Only a sample must fit in the queue. */
static bool admit(struct sampler *s, const struct pd_record *rec, int cpu, bool fits)
{
	if (rec->type == PERF_RECORD_READ && s->opt->thread_counts)
		totals_note(&s->totals, pd_event_of(&s->meta, rec), rec);
	if (s->picky && is_unwanted(s, rec, cpu))
		return false;
	if (rec->type == PERF_RECORD_LOST)
		s->overflowed += pd_load64(pd_body(rec).pos + sizeof(uint64_t));
	if (rec->type != PERF_RECORD_SAMPLE)
		return true;
	if (fits) {
		s->kept++;
		return true;
	}

	const struct pd_event *event = pd_event_of(&s->meta, rec);

	s->untold[event ? event->index : 0]++;
	s->dropped++;
	return false;
}

static void drain(struct sampler *s, const struct cpu_buffer *buffer, size_t room)
{
	size_t end = s->records.size;

	ring_read(&buffer->ring, &s->records);
	for (size_t at = end; at < s->records.size;) {
		struct pd_record rec = pd_record_at(s->records.data + at);

		if (admit(s, &rec, buffer->owner->cpu, end + rec.size <= room)) {
			if (end != at)
				memmove(s->records.data + end, rec.data, rec.size);
			end += rec.size;
		}
		at += rec.size;
	}
	s->records.size = end;
}

static void put_lost(struct sampler *s, const struct event *event, uint64_t count)
{
	size_t start = pd_record_begin(&s->records, PERF_RECORD_LOST, 0);

	pd_put64(&s->records, event->ids.items[0]);
	pd_put64(&s->records, count);
	made_up_end(&s->records, start, s->events->items);
}

static void tell_drops(struct sampler *s)
{
	for (size_t i = 0; s->dropped && i < s->events->count; i++) {
		if (s->untold[i])
			put_lost(s, &s->events->items[i], s->untold[i]);
		s->untold[i] = 0;
	}
}

/* AUX data that finds no room stays in its ring, where the kernel accounts for what is lost. */
static void collect(struct sampler *s, size_t room, bool last)
{
	uint64_t dropped = s->dropped;

	for (size_t i = 0; i < s->buffers->count; i++)
		drain(s, &s->buffers->items[i], room);
	if (last || (s->dropped == dropped && room))
		tell_drops(s);

	size_t kernel_size = s->records.size;

	for (size_t i = 0; i < s->buffers->count && (last || s->records.size < room); i++) {
		const struct cpu_buffer *buffer = &s->buffers->items[i];

		if (buffer->ring.aux)
			ring_read_aux(&buffer->ring, (uint32_t)i, buffer->owner->cpu, &s->records);
	}

	/* Readers hold two rounds, so empty ones matter too: they keep a live view moving. */
	if (s->records.size || room == SIZE_MAX)
		pd_record_end(&s->records,
			      pd_record_begin(&s->records, PD_RECORD_FINISHED_ROUND, 0));
	queue_push(s->queue, &s->records, kernel_size);
}

/* A reader that keeps up loses nothing, however small --buffer is. */
static size_t room_left(const struct sampler *s)
{
	size_t queued = queue_size(s->queue), limit = s->opt->queue_bytes;

	return !queued ? SIZE_MAX : queued < limit ? limit - queued : 0;
}

void sampler_round(struct sampler *s)
{
	collect(s, room_left(s), false);
}

/* The kernel reports a loss only along with the next record, and there may be none. */
static void tell_overflows(struct sampler *s)
{
	uint64_t lost = 0;
	struct reading reading;

	for (size_t i = 0; i < s->set->all.count; i++)
		if (counter_read(&s->set->all.items[i], &reading))
			lost += reading.lost;
	if (lost > s->overflowed) {
		put_lost(s, s->events->items, lost - s->overflowed);
		s->overflowed = lost;
	}
}

static void report(const struct sampler *s)
{
	if (s->overflowed)
		pd_warn("lost %" PRIu64 " records and kept %" PRIu64
			" samples, as the buffers filled up; raise -m, or sample less often",
			s->overflowed, s->kept);
	if (s->dropped)
		pd_warn("dropped %" PRIu64 " samples and kept %" PRIu64
			", as the reader fell behind; raise --buffer, or save the stream first",
			s->dropped, s->kept);
	if (s->filtered && !s->kept)
		pd_warn("--filter kept none of %" PRIu64 " samples", s->filtered);
	pd_note("%" PRIu64 " samples, and %" PRIu64 " filtered out", s->kept, s->filtered);
}

void sampler_finish(struct sampler *s)
{
	collect(s, room_left(s), true);
	tell_overflows(s);
	if (s->opt->thread_counts)
		totals_put(&s->totals, s->set, &s->meta, &s->records);
	queue_push(s->queue, &s->records, s->records.size);
	report(s);
	pd_values_free(&s->totals);
	twins_free(&s->twins);
	pd_meta_free(&s->meta);
	free(s->records.data);
	free(s->untold);
	free(s);
}
