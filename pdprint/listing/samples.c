#include "pdprint/listing/samples.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/record/event_name.h"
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

static void print_rises(struct samples *s, struct printer *p, const struct pd_meta *meta,
			struct pd_sample *fields, uint16_t mode)
{
	for (size_t n = 0; n < s->readings.rises.count; n++) {
		struct pd_rise rise = s->readings.rises.items[n];
		const char *name = name_of(s, meta, rise.event, p->opt->format->escape);

		fields->period = rise.period;
		p->opt->format->listings->sample(p, &(struct raw_sample){ name, mode, fields });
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
	if (!event) {
		s->readings.strays++;
	} else if (!pd_parse_sample(event, rec, &fields)) {
		pd_reader_malformed(in, pd_reader_offset(in, rec), rec);
	} else {
		pd_readings_read(&s->readings, meta, event, &fields);
		print_rises(s, p, meta, &fields, rec->misc);
	}
}

void samples_finish(struct samples *s, const struct pd_reader *in)
{
	if (s->readings.strays)
		pd_warn("%s: left out %" PRIu64 " samples of events that it does not declare",
			in->name, s->readings.strays);
	for (size_t i = 0; i < s->names.count; i++)
		free(s->names.items[i]);
	free(s->names.items);
	pd_readings_free(&s->readings);
}
