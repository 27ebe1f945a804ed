/*
 * A round copies every ring into one buffer, and closes the gaps left by records that are unwanted
 * or for which the queue has no room.  Samples are dropped first, since the records that explain
 * them have a reserve.  Drops are counted by event, and told in LOST records once a round has
 * dropped no sample, or at the end.
 */
#include "pdrecord/capture/sampler.h"

#include <inttypes.h>
#include <stdlib.h>

#include "pdrecord/capture/dumps.h"
#include "pdrecord/capture/duplicates.h"
#include "pdrecord/capture/execs.h"
#include "pdrecord/capture/pace.h"
#include "pdrecord/capture/thread_totals.h"
#include "pdrecord/describe/cmdlines.h"
#include "pdrecord/describe/header.h"

/* Records that explain samples may take as much again as --buffer, and this much at least. */
enum { RESERVE_MIN = 4 << 20 };

struct sampler {
	const struct options *opt;
	const struct event_list *events;
	const struct counters *set;
	const struct buffers *buffers;
	struct queue *queue;

	struct pd_meta meta; /* the same events, as a reader sees them */
	struct pd_buffer records;
	struct duplicates duplicates;
	struct pd_readings totals;
	struct execs execs;
	struct pace pace;
	bool has_dumps;
	bool picky; /* some records are unwanted even when there is room */

	uint64_t *untold; /* for each event, dropped records that no LOST record has told of */
	uint64_t kept, filtered, dropped, dropped_others, overflowed, throttles;
	uint64_t unexplained; /* lost by the kernel, though no ring was full */
	bool was_full;
};

/* The bytes that the queue will take. */
struct room {
	size_t samples, others;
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
			       .picky = set->duplicates,
			       .untold = pd_alloc(events->count, sizeof(uint64_t)) };
	header_put_attrs(&s->records, events);
	for (size_t at = 0; at < s->records.size;) {
		struct pd_record rec = pd_record_at(s->records.data + at);

		pd_meta_absorb(&s->meta, &rec);
		at += rec.size;
	}
	s->records.size = 0;
	for (size_t i = 0; i < events->count; i++) {
		s->picky |= events->items[i].filter.steps.count > 0;
		s->has_dumps |= events->items[i].attr.sample_stack_user > 0;
	}
	return s;
}

static bool is_unwanted(struct sampler *s, const struct pd_record *rec, int cpu)
{
	const struct pd_event *event = pd_event_of(&s->meta, rec);
	struct pd_sample sample;

	if (!event)
		return false;
	if (s->set->duplicates && duplicates_repeats(&s->duplicates, event, rec, cpu))
		return true;

	const struct filter *filter = &s->events->items[event->index].filter;
	bool fails = rec->type == PERF_RECORD_SAMPLE && filter->steps.count &&
		     pd_parse_sample(event, rec, &sample) && !filter_keeps(filter, &sample);

	s->filtered += fails;
	return fails;
}

static uint64_t lost_count(const struct pd_record *rec)
{
	return pd_load64(pd_body(rec).pos + sizeof(uint64_t));
}

/* A reader that keeps up loses nothing, however small --buffer is. */
static size_t room_left(size_t queued, size_t limit)
{
	return !queued ? SIZE_MAX : queued < limit ? limit - queued : 0;
}

static struct room room_of(const struct sampler *s)
{
	size_t queued = queue_size(s->queue), limit = s->opt->queue_bytes;
	size_t most = limit + (limit > RESERVE_MIN ? limit : RESERVE_MIN);

	return (struct room){ room_left(queued, limit),
			      room_left(queued, most > limit ? most : SIZE_MAX) };
}

static bool admit_other(struct sampler *s, const struct pd_record *rec, bool fits)
{
	if (rec->type == PERF_RECORD_LOST)
		s->overflowed += lost_count(rec);
	s->throttles += rec->type == PERF_RECORD_THROTTLE;
	if (s->set->all.items[0].tid != -1) /* events on a whole CPU follow no task */
		execs_note(&s->execs, &s->meta, rec);
	if (!fits) {
		s->untold[0] += rec->type == PERF_RECORD_LOST ? lost_count(rec) : 1;
		s->dropped_others += rec->type != PERF_RECORD_LOST;
	}
	return fits;
}

/* Whether to keep a record, which would end that far into this round's. */
static bool admit(struct sampler *s, const struct pd_record *rec, int cpu, size_t end,
		  struct room room)
{
	if (rec->type == PERF_RECORD_READ && s->opt->thread_counts)
		thread_totals_note(&s->totals, pd_event_of(&s->meta, rec), rec);
	if (s->picky && is_unwanted(s, rec, cpu))
		return false;
	if (rec->type != PERF_RECORD_SAMPLE)
		return admit_other(s, rec, end <= room.others);
	if (end <= room.samples) {
		s->kept++;
		return true;
	}

	const struct pd_event *event = pd_event_of(&s->meta, rec);

	s->untold[event ? event->index : 0]++;
	s->dropped++;
	return false;
}

static void put_trimmed(void *meta, const struct pd_record *rec, struct pd_buffer *records)
{
	dumps_put_trimmed(pd_event_of(meta, rec), rec, records);
}

static void drain(struct sampler *s, const struct cpu_buffer *buffer, struct room room)
{
	size_t end = s->records.size;
	bool paced = buffer->owner->event->at_switches;
	bool full = s->has_dumps ? ring_read_each(&buffer->ring, put_trimmed, &s->meta, &s->records)
				 : ring_read(&buffer->ring, &s->records);

	s->was_full |= full && !paced;
	for (size_t at = end; at < s->records.size;) {
		struct pd_record rec = pd_record_at(s->records.data + at);

		if ((!paced || pace_admit(&s->pace, &rec)) &&
		    admit(s, &rec, buffer->owner->cpu, end + rec.size, room)) {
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
	for (size_t i = 0; i < s->events->count; i++) {
		if (s->untold[i])
			put_lost(s, &s->events->items[i], s->untold[i]);
		s->untold[i] = 0;
	}
}

/* AUX data that finds no room stays in its ring, where the kernel accounts for what is lost. */
static void collect(struct sampler *s, bool last)
{
	uint64_t dropped = s->dropped;
	struct room room = room_of(s);

	for (size_t i = 0; i < s->buffers->count; i++)
		drain(s, &s->buffers->items[i], room);
	if (last || (s->dropped == dropped && room.samples))
		tell_drops(s);
	execs_end_round(&s->execs);

	size_t kernel_size = s->records.size;

	if (s->opt->cmdlines)
		cmdlines_put(&s->records, 0, kernel_size, &s->meta);
	for (size_t i = 0; i < s->buffers->count && (last || s->records.size < room.samples); i++) {
		const struct cpu_buffer *buffer = &s->buffers->items[i];

		if (buffer->ring.aux)
			ring_read_aux(&buffer->ring, (uint32_t)i, buffer->owner->cpu, &s->records);
	}

	/* Readers hold two rounds, so empty ones matter too: they keep a live view moving. */
	if (s->records.size || room.samples == SIZE_MAX)
		pd_record_end(&s->records,
			      pd_record_begin(&s->records, PD_RECORD_FINISHED_ROUND, 0));
	queue_push(s->queue, &s->records, kernel_size);
}

void sampler_round(struct sampler *s)
{
	collect(s, false);
	if (s->opt->off_cpu)
		pace_adjust(&s->pace, s->set);
}

/*
 * The kernel reports a full ring only along with the next record, and there may be none; true if
 * that may have happened.  Its count also has losses for which no ring is to blame.
 */
static bool tell_overflows(struct sampler *s)
{
	uint64_t lost = 0;
	struct reading reading;

	for (size_t i = 0; i < s->set->all.count; i++)
		if (!s->set->all.items[i].event->at_switches &&
		    counter_read(&s->set->all.items[i], &reading))
			lost += reading.lost;
	if (lost <= s->overflowed)
		return false;
	if (s->was_full) {
		put_lost(s, s->events->items, lost - s->overflowed);
		s->overflowed = lost;
		return true;
	}

	size_t start = pd_record_begin(&s->records, PERF_RECORD_LOST_SAMPLES, 0);

	s->unexplained = lost - s->overflowed;
	pd_put64(&s->records, s->unexplained);
	made_up_end(&s->records, start, s->events->items);
	return false;
}

static void report(const struct sampler *s)
{
	if (s->overflowed)
		pd_warn("lost %" PRIu64 " records and kept %" PRIu64
			" samples, as the buffers filled up; raise -m, %sor sample less often",
			s->overflowed, s->kept,
			s->has_dumps ? "take smaller dumps, as with dwarf,8K, " : "");
	if (s->unexplained)
		pd_warn("the kernel lost %" PRIu64 " samples and kept %" PRIu64
			", though no buffer was full; sample less often",
			s->unexplained, s->kept);
	if (s->throttles)
		pd_warn("the kernel throttled sampling %" PRIu64
			" time%s, so busy moments have too few "
			"samples; sample less often, or raise kernel.perf_event_max_sample_rate",
			s->throttles, s->throttles == 1 ? "" : "s");
	if (s->dropped_others)
		pd_warn("dropped %" PRIu64
			" records of mappings, tasks and the like, as the reader fell far "
			"behind, so names may be missing or wrong; raise --buffer, or save the "
			"stream first",
			s->dropped_others);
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
	collect(s, true);
	execs_finish(&s->execs, tell_overflows(s));
	if (s->opt->thread_counts)
		thread_totals_put(&s->totals, s->set, &s->meta, &s->records);
	if (s->opt->off_cpu)
		pace_put_end(&s->records, s->meta.events.items[0], s->opt->clock);
	queue_push(s->queue, &s->records, s->records.size);
	pace_report(&s->pace);
	for (size_t i = 0; i < s->set->prefilters.count; i++)
		s->filtered += prefilter_rejected(&s->set->prefilters.items[i]);
	report(s);
	pd_readings_free(&s->totals);
	duplicates_free(&s->duplicates);
	pd_meta_free(&s->meta);
	free(s->records.data);
	free(s->untold);
	free(s);
}
