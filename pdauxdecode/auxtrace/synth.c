#include "pdauxdecode/auxtrace/synth.h"

#include "common/record/encode.h"

const struct pd_event *synth_find_source(struct pd_reader *in, uint64_t offset, uint64_t type,
					 const char *trace_name)
{
	const struct pd_meta *meta = &in->meta;
	const struct pd_event *source = NULL;

	for (size_t n = meta->events.count; n--;)
		if (meta->events.items[n]->attr.type == type)
			source = meta->events.items[n];
	if (source &&
	    meta->events.items[0]->attr.sample_type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID))
		return source;
	pd_reader_damage(in, offset, "the %s data stays undecoded: %s", trace_name,
			 source ? "the records carry no event ids" : "no event has its type");
	return NULL;
}

static uint64_t sample_type_of(const struct synth *a, uint64_t fields)
{
	/*
	 * Without IDENTIFIER, these fields fix the id's offset, so all events must agree on them.
	 */
	const uint64_t placing = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
				 PERF_SAMPLE_CPU;
	uint64_t first = a->meta->events.items[0]->attr.sample_type;

	if (!(first & PERF_SAMPLE_IDENTIFIER))
		return (first & placing) | (fields & ~placing) | PERF_SAMPLE_PERIOD;
	return PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD |
	       fields | (a->source->attr.sample_type & (PERF_SAMPLE_TIME | PERF_SAMPLE_CPU));
}

struct synth_event synth_declare_event(struct synth *a, const char *name, uint64_t hardware_config,
				       uint64_t period, uint64_t fields)
{
	const struct perf_event_attr *source = &a->source->attr;
	const struct perf_event_attr *first = &a->meta->events.items[0]->attr;
	struct synth_event event = {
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

	pd_put_attr(a->out, &event.attr, PERF_ATTR_SIZE_VER5, &event.id, 1);
	pd_put_event_name(a->out, event.id, name);
	return event;
}

void synth_put_sample(struct pd_buffer *out, const struct synth_event *event, uint16_t mode,
		      struct pd_sample *sample)
{
	sample->id = event->id;
	pd_put_sample(out, &event->attr, mode, sample);
}
