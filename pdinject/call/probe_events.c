#include "pdinject/call/probe_events.h"

#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/event_name.h"
#include "common/record/timing.h"

static bool is_entry_return_pair(const char *entry, const char *other)
{
	if (strcmp(entry, PD_SYSTEM_ENTRY) == 0)
		return strcmp(other, PD_SYSTEM_RETURN) == 0;
	return *entry && strncmp(entry, other, strlen(entry)) == 0 &&
	       strcmp(other + strlen(entry), PD_RETURN_SUFFIX) == 0;
}

static struct pd_raw_field number_field(const struct pd_meta *meta, const struct pd_event *event,
					const char *name)
{
	struct pd_raw_field field = pd_event_field(meta, event, name);

	return field.kind == PD_RAW_NUMBER ? field : (struct pd_raw_field){ 0 };
}

static void describe_probe(struct probe_event *probe_event, const struct pd_meta *meta,
			   const struct pd_event *event)
{
	probe_event->probe.identity[0] = pd_event_field(meta, event, "caller");
	for (int n = 1; n <= PD_SAVED_REGISTERS; n++)
		probe_event->probe.identity[n] = pd_event_field(
		    meta, event, (char[]){ 's', 'a', 'v', 'e', 'd', (char)('0' + n), 0 });
	if (!probe_event->probe.identity[PD_SAVED_REGISTERS].kind)
		return;
	probe_event->probe.kind = pd_event_field(meta, event, "kind");
	probe_event->probe.function = pd_event_field(meta, event, "function");
	probe_event->probe.to = pd_event_field(meta, event, "to");
	probe_event->probe.start = pd_event_field(meta, event, "start");
	probe_event->probe.types = pd_event_field(meta, event, "types");
}

static void describe(struct probe_event *probe_event, const struct pd_meta *meta,
		     const struct pd_event *event, const char *name)
{
	const struct perf_event_attr *attr = &event->attr;

	if (!event->layout.tid || !event->layout.time || !event->layout.id)
		pd_fail("--calls: the samples of %s lack their thread, time or id", name);
	if (attr->freq || attr->sample_period > 1)
		pd_fail("--calls: %s was not sampled every time; record again without -F or -c",
			name);
	probe_event->number = pd_event_field(meta, event, "id");
	probe_event->sp = pd_event_field(meta, event, "sp");
	describe_probe(probe_event, meta, event);
	if (probe_event->kind == CALL_SYSTEM && !probe_event->number.kind)
		pd_fail("--calls: the samples of %s do not say which call they are", name);
	for (int n = 0; probe_event->is_entry && n < PD_CALL_RETVAL; n++)
		probe_event->parts[n] =
		    number_field(meta, event, (char[]){ 'a', 'r', 'g', (char)('1' + n), 0 });
	if (!probe_event->is_return)
		return;
	probe_event->parts[PD_CALL_RETVAL] = number_field(meta, event, "retval");
	if (!probe_event->parts[PD_CALL_RETVAL].kind) /* as perf probe names $retval */
		probe_event->parts[PD_CALL_RETVAL] = number_field(meta, event, "arg1");
}

struct probe_event *probe_events_find(const struct pd_meta *meta)
{
	size_t count = meta->events.count;
	struct probe_event *probe_events = pd_alloc(count, sizeof(*probe_events));
	char **names = pd_alloc(count, sizeof(*names));

	for (size_t n = 0; n < count; n++) {
		names[n] = pd_tracepoint_name(meta, &meta->events.items[n]->attr);
		names[n] = names[n] ? names[n] : pd_strdup("");
	}
	for (size_t entry = 0; entry < count; entry++) {
		enum call_kind kind =
		    strcmp(names[entry], PD_SYSTEM_ENTRY) == 0 ? CALL_SYSTEM : CALL_FUNCTION;

		for (uint32_t n = 0; *names[entry] && !probe_events[entry].is_return && n < count;
		     n++) {
			if (probe_events[n].is_entry || probe_events[n].is_return ||
			    !is_entry_return_pair(names[entry], names[n]))
				continue;
			probe_events[entry] =
			    (struct probe_event){ .is_entry = true, .kind = kind, .pair = n };
			probe_events[n] =
			    (struct probe_event){ .is_return = true, .kind = kind, .pair = n };
			describe(&probe_events[entry], meta, meta->events.items[entry],
				 names[entry]);
			describe(&probe_events[n], meta, meta->events.items[n], names[n]);
			break;
		}
	}
	for (size_t n = 0; n < count; n++)
		free(names[n]);
	free(names);
	return probe_events;
}
