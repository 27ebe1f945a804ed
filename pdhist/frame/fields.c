#include "pdhist/frame/fields.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/message.h"
#include "pdhist/frame/errno_names.h"

enum { ERRNO_MAX = 4095 };

void fields_check(const struct pd_meta *meta, const char *what, const char *name, bool as_number)
{
	bool exists = false;

	as_number |= strchr(name, ':') != NULL; /* only a number can be given a type */
	for (size_t n = 0; n < meta->events.count; n++) {
		enum pd_raw_kind kind = pd_event_field(meta, meta->events.items[n], name).kind;

		if (as_number ? kind == PD_RAW_NUMBER : kind && kind != PD_RAW_OTHER)
			return;
		exists |= kind != PD_RAW_ABSENT;
	}
	if (exists)
		pd_fail("%s%s: that field is not a number%s", what, name,
			as_number ? "" : " or text");
	pd_fail("%s%s: no event has that field; -s trace shows a tracepoint's, and calls have "
		"arg1 to arg6, retval and, for system calls, errno",
		what, name);
}

const struct pd_raw_field *fields_find(struct fields *f, const struct pd_meta *meta,
				       const struct pd_event *event, const char *name)
{
	while (f->by_event.count <= event->index) {
		struct pd_raw_field field =
		    pd_event_field(meta, meta->events.items[f->by_event.count], name);

		*PD_PUSH(f->by_event) = field;
	}
	return &f->by_event.items[event->index];
}

static uint32_t text_at(struct pd_hist *h, const struct pd_items *raw, size_t offset, size_t size)
{
	if (offset >= raw->count)
		return 0;

	char *text = pd_format("%.*s", (int)MIN(size, raw->count - offset), raw->data + offset);
	uint32_t string = pd_hist_string(h, text);

	free(text);
	return string;
}

uint32_t field_text(struct pd_hist *h, const struct pd_raw_field *field, const struct pd_items *raw)
{
	char digits[24];
	uint64_t value;

	if (field->kind == PD_RAW_CHARS)
		return text_at(h, raw, field->offset, field->size);
	if (!pd_field_number(field, raw, &value))
		return 0;
	if (field->kind == PD_RAW_STRING)
		return text_at(h, raw, (uint16_t)value, (uint16_t)(value >> 16));
	if (field->kind == PD_RAW_ERRNO) {
		value = -value;
		if (!value || value > ERRNO_MAX)
			return pd_hist_string(h, "[none]");
		if (errno_name(value))
			return pd_hist_string(h, errno_name(value));
	}
	if (field->is_signed)
		snprintf(digits, sizeof(digits), "%" PRId64, (int64_t)value);
	else
		snprintf(digits, sizeof(digits), "%" PRIu64, value);
	return pd_hist_string(h, digits);
}

uint64_t field_weight(const struct pd_raw_field *field, const struct pd_items *raw)
{
	uint64_t value;

	return field->kind == PD_RAW_NUMBER && pd_field_number(field, raw, &value) &&
		       !(field->is_signed && (int64_t)value < 0)
		   ? value
		   : 0;
}
