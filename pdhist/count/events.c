#include "pdhist/count/events.h"

#include <stdlib.h>

#include "common/event_name.h"

uint64_t readings_rise(struct readings *readings, uint64_t id, uint64_t value)
{
	struct pd_probe probe = pd_index_probe(&readings->index, pd_hash(0, id));

	for (uint32_t n; pd_index_next(&readings->index, &probe, &n);) {
		struct reading *last = &readings->all.items[n];
		uint64_t before = last->value;

		if (last->id != id)
			continue;
		last->value = value;
		return value >= before ? value - before : value; /* else it began anew */
	}
	pd_index_add(&readings->index, &probe, readings->all.count);
	*PD_PUSH(readings->all) = (struct reading){ .id = id, .value = value };
	return value;
}

void readings_free(struct readings *readings)
{
	free(readings->all.items);
	pd_index_free(&readings->index);
}

static void name_group(struct pd_hist *hist, const char *name, size_t first, size_t end)
{
	struct pd_buffer text = { 0 };

	if (strcmp(name, "{anon_group}") != 0)
		pd_put(&text, name, strlen(name));
	for (size_t n = first; n < end; n++) {
		const char *member = pd_hist_text(hist, hist->events.items[n].name);

		pd_put(&text, n == first ? "{" : ",", 1);
		pd_put(&text, member, strlen(member));
	}
	pd_put(&text, "}", sizeof("}"));

	uint32_t group = pd_hist_string(hist, (const char *)text.data);

	for (size_t n = first; n < end; n++)
		hist->events.items[n].group = group;
	free(text.data);
}

void events_describe(struct pd_hist *hist, const struct pd_meta *meta)
{
	struct pd_cursor c = pd_feature(meta, PD_FEATURE_GROUP_DESC);
	uint64_t done = 0;

	events_declare(hist, meta);
	for (size_t n = 0; n < hist->events.count; n++) {
		const struct perf_event_attr *attr = &meta->events.items[n]->attr;
		char *name = pd_event_name(meta, meta->events.items[n]);

		hist->events.items[n].name = pd_hist_string(hist, name);
		if (attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK)
			hist->events.items[n].unit = pd_hist_string(hist, "nanoseconds");
		free(name);
	}
	for (uint32_t groups = pd_u32(&c); groups && !c.overrun; groups--) {
		const char *name = pd_str(&c);
		uint64_t first = pd_u32(&c), end = first + pd_u32(&c);

		if (first >= done && end > first + 1 && end <= hist->events.count) {
			name_group(hist, name, first, end);
			done = end;
		}
	}
}
