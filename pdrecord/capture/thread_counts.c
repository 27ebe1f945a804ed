/*
 * The step of -s.  The kernel writes a READ record when a thread that inherited an event ends, but
 * none for the thread that it was opened on.  That one's total is what the others leave.
 */
#include <stdlib.h>

#include "common/record/counter_totals.h"
#include "pdrecord/step/step.h"

/* The state has, for each id, the sum of the READ records so far. */
static void *open_step(struct capture *c)
{
	return c->opt->thread_counts ? pd_alloc(1, sizeof(struct pd_counter_totals)) : NULL;
}

static bool take_other(struct capture *c, void *told, struct item *read)
{
	struct pd_cursor body = pd_body(&read->rec);
	struct pd_counts counts;

	(void)c;
	pd_u64(&body); /* the pid and tid */
	if (read->rec.type != PERF_RECORD_READ ||
	    !pd_parse_counts(&body, read->event->attr.read_format, &counts))
		return true;
	for (uint64_t n = 0; n < counts.values.count; n++) {
		const unsigned char *item = counts.values.data + n * counts.stride;

		*pd_counter_total_of(told, pd_load64(item + counts.id), 0) += pd_load64(item);
	}
	return true;
}

static void put_read(struct pd_buffer *b, const struct counter *c, const struct pd_event *event,
		     const struct counter_value *reading)
{
	size_t start = pd_record_begin(b, PERF_RECORD_READ, 0);
	bool group = event->attr.read_format & PERF_FORMAT_GROUP;

	pd_put32(b, (uint32_t)c->pid);
	pd_put32(b, (uint32_t)c->tid);
	pd_put64(b, group ? 1 : reading->value);
	pd_put64(b, reading->enabled);
	pd_put64(b, reading->running);
	if (group)
		pd_put64(b, reading->value);
	pd_put64(b, c->id);
	if (event->attr.read_format & PD_FORMAT_LOST)
		pd_put64(b, 0);
	pd_put_trailer(
	    b, event,
	    &(struct pd_sample){ .pid = c->pid, .tid = c->tid, .id = c->id, .cpu = c->cpu });
	pd_record_end(b, start);
}

static void close_step(struct capture *capture, void *told)
{
	for (size_t i = 0; i < capture->set->all.count; i++) {
		const struct counter *c = &capture->set->all.items[i];
		uint64_t others = *pd_counter_total_of(told, c->id, 0);
		struct counter_value reading;

		if (!c->event->attr.inherit_stat || c->tid < 0 || !counter_read(c, &reading) ||
		    reading.value <= others)
			continue;
		reading.value -= others;
		put_read(&capture->batch.records, c, capture_layout(capture, c->event), &reading);
	}
	pd_counter_totals_free(told);
	free(told);
}

const struct step thread_counts_step = { open_step, .take_other = take_other, .close = close_step };
