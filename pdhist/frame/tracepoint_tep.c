#include "pdhist/frame/fields.h"

#include <event-parse.h>
#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/event_name.h"

/* libtraceevent trusts the offsets and lengths in the data, which have 16 bits each. */
enum { REACH = 4 << 16 };

struct format {
	bool sought;
	struct tep_event *parsed;
};

struct tracepoint_printer {
	struct tep_handle *tep;
	struct trace_seq text;
	PD_ARRAY(struct format) formats; /* by event */
	unsigned char data[REACH];	 /* a copy of the sample's, followed by zeros */
};

static struct tracepoint_printer *printer_new(void)
{
	struct tracepoint_printer *t = pd_alloc(1, sizeof(*t));

	tep_set_loglevel(TEP_LOG_NONE);
	t->tep = tep_alloc();
	if (!t->tep)
		pd_fail("out of memory");
	trace_seq_init(&t->text);
	return t;
}

static bool is_within_reach(const struct tep_format_field *field)
{
	for (; field; field = field->next)
		if ((unsigned)field->offset > UINT16_MAX || (unsigned)field->size > UINT16_MAX)
			return false;
	return true;
}

static struct tep_event *parse_format(struct tracepoint_printer *t, const struct pd_meta *meta,
				      const struct pd_event *event)
{
	struct pd_tracepoint found;
	struct tep_event *parsed = tep_find_event(t->tep, (int)event->attr.config);

	if (!parsed && pd_find_tracepoint(meta, event->attr.config, &found)) {
		tep_set_file_bigendian(t->tep,
				       found.big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
		tep_set_local_bigendian(t->tep,
					PD_HOST_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
		tep_set_long_size(t->tep, found.long_size == 4 ? 4 : 8);
		/* If only its print format fails, the fields are still printed. */
		tep_parse_event(t->tep, (const char *)found.format.pos, pd_left(&found.format),
				found.system);
		parsed = tep_find_event(t->tep, (int)event->attr.config);
	}
	if (parsed && is_within_reach(parsed->format.common_fields) &&
	    is_within_reach(parsed->format.fields))
		return parsed;
	pd_warn(
	    "the recording has no usable format for tracepoint %ju, so its fields are not shown",
	    (uintmax_t)event->attr.config);
	return NULL;
}

const char *tracepoint_text(struct tracepoint_printer **printer, const struct pd_meta *meta,
			    const struct pd_event *event, const struct pd_sample *sample)
{
	struct tracepoint_printer *t = *printer = *printer ? *printer : printer_new();

	while (t->formats.count <= event->index)
		*PD_PUSH(t->formats) = (struct format){ 0 };

	struct format *format = &t->formats.items[event->index];
	struct tep_record record = { .data = t->data,
				     .size = (int)sample->raw.count,
				     .cpu = sample->cpu };

	if (!format->sought)
		*format = (struct format){ .sought = true, .parsed = parse_format(t, meta, event) };
	if (!format->parsed || !sample->raw.count)
		return NULL;
	memcpy(t->data, sample->raw.data, sample->raw.count);
	trace_seq_reset(&t->text);
	if (tep_find_event_by_record(t->tep, &record) == format->parsed)
		tep_print_event(t->tep, &t->text, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&t->text);
	memset(t->data, 0, sample->raw.count);
	return t->text.buffer;
}

void tracepoint_printer_free(struct tracepoint_printer *t)
{
	if (!t)
		return;
	trace_seq_destroy(&t->text);
	tep_free(t->tep);
	free(t->formats.items);
	free(t);
}
