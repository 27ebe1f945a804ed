/* Which events are the entries and returns of calls, and what their samples say. */
#pragma once

#include "common/record/call_probe.h"
#include "common/record/field.h"

enum call_kind { CALL_FUNCTION, CALL_SYSTEM, CALL_KINDS };

struct probe_event {
	bool is_entry, is_return;
	enum call_kind kind;
	uint32_t pair; /* the index of the event of the returns */
	struct pd_raw_field number, sp, parts[PD_CALL_PARTS];

	/* Those of call_probe.h.  With a return probe, `kind` is absent and so are the rest. */
	struct {
		struct pd_raw_field kind, function, to, start, types;
		struct pd_raw_field identity[1 + PD_SAVED_REGISTERS]; /* the caller comes first */
	} probe;
};

/* One for each event, for the caller to free.  An event with no partner is neither. */
struct probe_event *probe_events_find(const struct pd_meta *meta);

static inline uint64_t probe_field(const struct pd_raw_field *field, const struct pd_sample *s)
{
	uint64_t value = 0;

	return field->kind && pd_field_number(field, &s->raw, &value) ? value : 0;
}
