#include "pdrecord/output/batch.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/record/loss_counters.h"
#include "pdrecord/describe/describe.h"
#include "pdrecord/stack/stack.h"

/* Records that explain samples may take as much again as --buffer, and this much at least. */
enum { RESERVE_MIN = 4 << 20 };

struct batch batch_new(const struct event_list *events, struct queue *queue, size_t limit)
{
	return (struct batch){ .events = events,
			       .queue = queue,
			       .limit = limit,
			       .plain_size = SIZE_MAX,
			       .unreported = pd_alloc(events->count, sizeof(uint64_t)) };
}

void batch_free(struct batch *b)
{
	free(b->records.data);
	free(b->unreported);
}

static void put_lost(struct batch *b, const struct event *event, uint64_t count, uint16_t misc)
{
	if (!count)
		return;

	size_t start = pd_record_begin(&b->records, PERF_RECORD_LOST, misc);

	pd_put64(&b->records, event->ids.items[0]);
	pd_put64(&b->records, count);
	synthesized_record_end(&b->records, start, b->events->items);
}

static void tell_dropped_others(struct batch *b)
{
	put_lost(b, b->events->items, b->untold_others, 0);
	b->untold_others = 0;
}

/* A reader that keeps up loses nothing, however small --buffer is. */
static size_t room_left(size_t queued, size_t limit)
{
	return !queued ? SIZE_MAX : queued < limit ? limit - queued : 0;
}

void batch_begin(struct batch *b)
{
	size_t queued = queue_size(b->queue);
	size_t most = b->limit + (b->limit > RESERVE_MIN ? b->limit : RESERVE_MIN);

	b->room_for_samples = room_left(queued, b->limit);
	b->room_for_others = room_left(queued, most > b->limit ? most : SIZE_MAX);
	b->dropping = false;
	if (b->room_for_others)
		tell_dropped_others(b);
}

static void overwrite(unsigned char *sample, uint8_t offset, uint64_t value)
{
	if (offset)
		memcpy(sample + offset, &value, sizeof(value));
}

void batch_add_sample(struct batch *b, const struct pd_event *layout, const struct pd_record *rec,
		      const struct pd_sample *fields)
{
	size_t start = b->records.size;

	dump_put_trimmed(&b->records, &layout->attr, rec, fields);
	if (b->records.size > b->room_for_samples) {
		b->records.size = start;
		b->unreported[layout->index]++;
		b->dropped++;
		b->dropping = true;
		return;
	}
	overwrite(b->records.data + start, layout->layout.time, fields->time);
	overwrite(b->records.data + start, layout->layout.period, fields->period);
	b->kept++;
	b->periods += b->events->items[layout->index].tells_time ? fields->period : 0;
}

struct pd_buffer *batch_any_records(struct batch *b)
{
	b->plain_size = MIN(b->plain_size, b->records.size);
	return &b->records;
}

void batch_push(struct batch *b)
{
	queue_push(b->queue, &b->records, MIN(b->plain_size, b->records.size));
	b->plain_size = SIZE_MAX;
}

void batch_add_other(struct batch *b, const struct pd_record *rec)
{
	if (b->records.size + rec->size <= b->room_for_others) {
		size_t start = pd_record_begin(&b->records, rec->type, rec->misc);

		pd_put(&b->records, pd_body(rec).pos, rec->size - PD_HEADER_SIZE);
		pd_record_end(&b->records, start);
	} else {
		b->untold_others += rec->type == PERF_RECORD_LOST ? pd_lost_count(rec) : 1;
		b->dropped_others += rec->type != PERF_RECORD_LOST;
	}
}

void batch_tell_drops(struct batch *b, bool last)
{
	if (last)
		tell_dropped_others(b);
	if (!last && (b->dropping || !b->room_for_samples))
		return;
	for (size_t i = 0; i < b->events->count; i++) {
		put_lost(b, &b->events->items[i], b->unreported[i], PD_MISC_ONLY_SAMPLES);
		b->unreported[i] = 0;
	}
}
