#include "pdinject/wait/add_ids.h"

#include <inttypes.h>

static struct pd_record declare(struct add_ids *t, const struct pd_event *event)
{
	uint64_t type = event->attr.sample_type | PERF_SAMPLE_IDENTIFIER;
	size_t count = event->ids.count;

	t->event = event;
	t->id = count ? event->ids.items[0] : 1;
	pd_put_attr(&t->record, event->raw_attr.data, event->raw_attr.size,
		    count ? event->ids.items : &t->id, count ? count : 1);
	memcpy(t->record.data + PD_HEADER_SIZE + offsetof(struct perf_event_attr, sample_type),
	       &type, sizeof(type));
	return pd_record_at(t->record.data);
}

/* The id comes first in a sample, and last in any other record. */
static struct pd_record tag(struct add_ids *t, const struct pd_record *rec)
{
	bool sample = rec->type == PERF_RECORD_SAMPLE;
	size_t end = sample ? rec->size : pd_trailer_end(&t->event->layout, rec);

	t->record.size = 0;
	pd_record_begin(&t->record, rec->type, rec->misc);
	if (sample)
		pd_put64(&t->record, t->id);
	pd_put(&t->record, rec->data + PD_HEADER_SIZE, end - PD_HEADER_SIZE);
	if (!sample)
		pd_put64(&t->record, t->id);
	return pd_record_end(&t->record, 0);
}

void add_ids_push(void *ids, const struct pd_record *rec, const struct pd_chunk *chunk)
{
	struct add_ids *t = ids;
	const struct pd_meta *meta = &t->in->meta;
	struct pd_record out = *rec;

	if (rec->type == PD_RECORD_ATTR && !t->event && meta->events.count == 1) {
		const struct pd_event *event = meta->events.items[0];

		if (event->attr.context_switch && event->attr.sample_id_all && !event->layout.id)
			out = declare(t, event);
	} else if (t->event && rec->type < PD_RECORD_ATTR) {
		if (rec->size + sizeof(t->id) > PD_RECORD_MAX) {
			pd_reader_damage(t->in, pd_chunk_offset(chunk, rec->data),
					 "-s: a record of %" PRIu32 " bytes has no room for an id, "
					 "and is left out; record smaller stack dumps",
					 rec->size);
			return;
		}
		out = tag(t, rec);
	}
	sink_push(t->next, &out, chunk);
}
