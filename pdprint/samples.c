#include "pdprint/samples.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/event_name.h"
#include "pdprint/format/format.h"

static const char *name_of(struct samples *s, const struct pd_meta *meta,
			   const struct pd_event *event, escape_fn *escape)
{
	while (s->names.count <= event->index)
		*PD_PUSH(s->names) = NULL;
	if (!s->names.items[event->index]) {
		struct pd_buffer escaped = { 0 };
		char *name = pd_event_name(meta, event);

		escape(&escaped, name);
		put_char(&escaped, '\0');
		free(name);
		s->names.items[event->index] = (char *)escaped.data;
	}
	return s->names.items[event->index];
}

/* How far the counter with this id has risen since it was last read. */
static uint64_t rise_of(struct samples *s, uint64_t id, uint64_t value)
{
	uint64_t *last = pd_value_of(&s->readings, id), before = *last;

	*last = value;
	return value > before ? value - before : 0;
}

/* A sample that reads counters stands for one sample of each counter that has risen. */
static void print_counters(struct samples *s, struct printer *p, const struct pd_meta *meta,
			   struct pd_sample *fields, uint16_t mode)
{
	const struct pd_counts *counts = &fields->counts;

	for (uint64_t n = 0; n < counts->values.count; n++) {
		const unsigned char *item = counts->values.data + n * counts->stride;
		uint64_t id = pd_load64(item + counts->id);
		const struct pd_event *event = pd_meta_event_by_id(meta, id);

		if (!event) {
			s->strays++;
			continue;
		}
		fields->period = rise_of(s, id, pd_load64(item));
		if (fields->period)
			p->opt->format->listings->sample(
			    p, &(struct raw_sample){
				   name_of(s, meta, event, p->opt->format->escape), mode, fields });
	}
}

void samples_print(struct samples *s, struct printer *p, struct pd_reader *in,
		   const struct pd_record *rec)
{
	const struct pd_meta *meta = &in->meta;
	const struct pd_event *event = pd_event_of(meta, rec);
	struct pd_sample fields;

	if (!s->seen++)
		p->opt->format->listings->begin(p, LISTING_SAMPLES);
	if (!event)
		s->strays++;
	else if (!pd_parse_sample(event, rec, &fields))
		pd_reader_malformed(in, pd_reader_offset(in, rec), rec);
	else if (fields.counts.id)
		print_counters(s, p, meta, &fields, rec->misc);
	else
		p->opt->format->listings->sample(
		    p, &(struct raw_sample){ name_of(s, meta, event, p->opt->format->escape),
					     rec->misc, &fields });
}

void samples_finish(struct samples *s, const struct pd_reader *in)
{
	if (s->strays)
		pd_warn("%s: left out %" PRIu64 " samples of events that it does not declare",
			in->name, s->strays);
	for (size_t i = 0; i < s->names.count; i++)
		free(s->names.items[i]);
	free(s->names.items);
	pd_values_free(&s->readings);
}
