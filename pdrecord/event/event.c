#include "pdrecord/event/event.h"

#include <stdlib.h>
#include <sys/prctl.h>

#include "common/base/clock.h"
#include "common/record/timing.h"
#include "pdrecord/probe/registry.h"

struct event *event_list_add(struct event_list *events, char *name, uint32_t type, uint64_t config)
{
	struct event *event = PD_PUSH(*events);

	*event = (struct event){
		.attr = { .size = ATTR_SIZE, .type = type, .config = config, .exclude_guest = 1 },
		.leader = events->count - 1,
	};
	event->base_name = name;
	return event;
}

void event_list_truncate(struct event_list *events, size_t count)
{
	while (events->count > count) {
		struct event *event = &events->items[--events->count];

		free(event->base_name);
		free(event->label);
		free(event->tracepoint);
		free(event->unit);
		free(event->group_name);
		free(event->cpus.items);
		free(event->cgroup);
		free(event->kernel_filter);
		free(event->filter.steps.items);
		free(event->ids.items);
	}
}

void event_list_free(struct event_list *events)
{
	event_list_truncate(events, 0);
	free(events->items);
	registry_close(events->registry);
}

size_t event_list_group_end(const struct event_list *events, size_t leader)
{
	size_t end = leader + 1;

	while (end < events->count && events->items[end].leader == leader)
		end++;
	return end;
}

struct event_list event_list_declared(const struct event_list *events)
{
	struct event_list declared = *events;

	while (declared.items[declared.count - 1].is_hidden)
		declared.count--;
	return declared;
}

struct event *event_list_find(const struct event_list *events, enum role role)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].role == role)
			return &events->items[i];
	return NULL;
}

const struct event *event_list_made_up(const struct event_list *events, uint64_t id)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].role == ROLE_MADE_UP && events->items[i].ids.items[0] == id)
			return &events->items[i];
	return NULL;
}

bool event_list_samples_kernel(const struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++)
		if (!events->items[i].attr.exclude_kernel && events->items[i].role != ROLE_MADE_UP)
			return true;
	return false;
}

bool event_list_inherits_probes(const struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].is_uprobe && events->items[i].attr.inherit)
			return true;
	return false;
}

void event_add_kernel_filter(struct event *event, const char *text)
{
	char *before = event->kernel_filter;

	event->kernel_filter = before ? pd_format("(%s) && (%s)", before, text) : pd_strdup(text);
	free(before);
}

void event_leave_out_recorder(struct event *event)
{
	char comm[16] = "";

	prctl(PR_GET_NAME, comm);

	char *others = pd_format("comm != \"%s\"", comm);

	event_add_kernel_filter(event, others);
	free(others);
}

char *event_name(const struct event *event)
{
	const char *name = event->base_name;
	bool colon = *event->modifiers && name[strlen(name) - 1] != '/';

	if (event->label)
		return pd_strdup(event->label);
	return pd_format("%s%s%s", name, colon ? ":" : "", event->modifiers);
}

bool event_is_spaced(const struct event *event)
{
	return event->attr.freq || event->attr.sample_period > 1;
}

uint64_t event_frequency(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->freq)
		return attr->sample_freq;
	return pd_is_clock(attr) && attr->sample_period ? PD_SECOND / attr->sample_period : 0;
}

bool event_follows_tasks(const struct event *event)
{
	return !event->cpu_only && !event->on_whole_cpus && event->role != ROLE_MADE_UP;
}

bool event_counts_losses(const struct event *event)
{
	return event->attr.read_format & PD_FORMAT_LOST;
}

bool event_losses_matter(const struct event *event)
{
	return !event->is_hidden && event->role != ROLE_SWITCH_SAMPLES;
}

bool event_is_dummy(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

bool event_takes_counter(const struct event *event)
{
	return event->attr.type != PERF_TYPE_SOFTWARE && event->attr.type != PERF_TYPE_TRACEPOINT &&
	       event->attr.type != PERF_TYPE_BREAKPOINT;
}
