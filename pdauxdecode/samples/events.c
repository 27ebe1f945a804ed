#include "pdauxdecode/samples/events.h"

/* A header, and the fields up to the period.  A constant size is much quicker to clear. */
enum { FIXED_MAX = 10 * 8 };

const struct pd_event *events_source(struct pd_reader *in, uint64_t offset, uint64_t type,
				     const char *kind)
{
	const struct pd_meta *meta = &in->meta;
	const struct pd_event *source = NULL;

	for (size_t n = meta->events.count; n--;)
		if (meta->events.items[n]->attr.type == type)
			source = meta->events.items[n];
	if (source &&
	    meta->events.items[0]->attr.sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID))
		return source;
	pd_reader_damage(in, offset, "the %s data stays undecoded: %s", kind,
			 source ? "the records carry no event ids" : "no event has its type");
	return NULL;
}

static uint64_t sample_type_of(const struct announcer *a, uint64_t fields)
{
	/* Without IDENTIFIER, these put the id where it is, and must be the same for all events. */
	const uint64_t placing = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
				 PERF_SAMPLE_CPU;
	uint64_t first = a->meta->events.items[0]->attr.sample_type;

	if (!(first & PERF_SAMPLE_IDENTIFIER))
		return (first & placing) | (fields & ~placing) | PERF_SAMPLE_PERIOD;
	return PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD |
	       fields | (a->source->attr.sample_type & (PERF_SAMPLE_TIME | PERF_SAMPLE_CPU));
}

struct made_event events_announce(struct announcer *a, const char *name, uint64_t hardware_config,
				  uint64_t period, uint64_t fields)
{
	const struct perf_event_attr *source = &a->source->attr;
	const struct perf_event_attr *first = &a->meta->events.items[0]->attr;
	struct made_event event = {
		.attr = { .type = PERF_TYPE_HARDWARE,
			  .size = PERF_ATTR_SIZE_VER5,
			  .config = hardware_config,
			  .sample_period = period,
			  .sample_type = sample_type_of(a, fields),
			  .read_format = first->read_format, /* perf wants these two equal */
			  .sample_id_all = first->sample_id_all,
			  .exclude_user = source->exclude_user,
			  .exclude_kernel = source->exclude_kernel,
			  .exclude_hv = source->exclude_hv,
			  .branch_sample_type =
			      fields & PERF_SAMPLE_BRANCH_STACK ? PERF_SAMPLE_BRANCH_ANY : 0 },
		.id = PD_DECODED_ID + a->count++,
	};

	event.layout = pd_layout_of(&event.attr);
	pd_put_attr(a->out, &event.attr, PERF_ATTR_SIZE_VER5, &event.id, 1);
	pd_put_event_name(a->out, event.id, name);
	return event;
}

static inline void set(unsigned char *record, size_t offset, const void *value)
{
	if (offset)
		memcpy(record + offset, value, 8);
}

static inline void set_pair(unsigned char *record, size_t offset, int32_t first, int32_t second)
{
	if (!offset)
		return;
	memcpy(record + offset, &first, 4);
	memcpy(record + offset + 4, &second, 4);
}

static void put_items(struct pd_buffer *out, const struct pd_items *items, size_t item_size)
{
	pd_put64(out, items->count);
	if (items->count)
		pd_put(out, items->data, items->count * item_size);
}

void events_put_sample(struct pd_buffer *out, const struct made_event *event, uint16_t mode,
		       const struct pd_sample *sample)
{
	const struct pd_layout *l = &event->layout;
	uint64_t type = event->attr.sample_type;
	size_t start = out->size;
	unsigned char *record = memset(pd_extend(out, FIXED_MAX), 0, FIXED_MAX);

	out->size = start + l->fixed;
	set(record, l->id, &event->id);
	set(record, l->ip, &sample->ip);
	set_pair(record, l->tid, sample->pid, sample->tid);
	set(record, l->time, &sample->time);
	set(record, l->addr, &sample->addr);
	set_pair(record, l->cpu, sample->cpu, 0);
	set(record, l->period, &sample->period);
	if (type & PERF_SAMPLE_CALLCHAIN)
		put_items(out, &sample->callchain, sizeof(uint64_t));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		put_items(out, &sample->branches, sizeof(struct perf_branch_entry));
	if (type & PERF_SAMPLE_WEIGHT)
		pd_put64(out, sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		pd_put64(out, sample->data_src);

	struct perf_event_header header = { PERF_RECORD_SAMPLE, mode,
					    (uint16_t)(out->size - start) };

	memcpy(out->data + start, &header, sizeof(header));
}
