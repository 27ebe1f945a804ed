#include "pdrecord/capture/thread_totals.h"

void thread_totals_note(struct pd_readings *told, const struct pd_event *event,
			const struct pd_record *read)
{
	struct pd_cursor c = pd_body(read);
	struct pd_counts counts;

	pd_u64(&c); /* the pid and tid */
	if (!event || !pd_parse_counts(&c, event->attr.read_format, &counts))
		return;
	for (uint64_t n = 0; n < counts.values.count; n++) {
		const unsigned char *item = counts.values.data + n * counts.stride;

		*pd_reading_of(told, pd_load64(item + counts.id), 0) += pd_load64(item);
	}
}

static void put_read(struct pd_buffer *b, const struct counter *c, const struct pd_event *event,
		     const struct reading *reading)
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

void thread_totals_put(struct pd_readings *told, const struct counters *set,
		       const struct pd_meta *meta, struct pd_buffer *b)
{
	for (size_t i = 0; i < set->all.count; i++) {
		const struct counter *c = &set->all.items[i];
		uint64_t others = *pd_reading_of(told, c->id, 0);
		struct reading reading;

		if (!c->event->attr.inherit_stat || c->tid < 0 || !counter_read(c, &reading) ||
		    reading.value <= others)
			continue;
		reading.value -= others;
		put_read(b, c, pd_meta_event_by_id(meta, c->id), &reading);
	}
}
