#include "common/values.h"

#include <stdlib.h>

static uint64_t *find(struct pd_values *values, uint64_t id, int32_t tid)
{
	struct pd_probe probe =
	    pd_index_probe(&values->index, pd_hash(pd_hash(0, id), (uint32_t)tid));

	for (uint32_t n; values->all.items && pd_index_next(&values->index, &probe, &n);)
		if (values->all.items[n].id == id && values->all.items[n].tid == tid)
			return &values->all.items[n].value;
	pd_index_add(&values->index, &probe, values->all.count);
	*PD_PUSH(values->all) = (struct pd_value){ .id = id, .tid = tid };
	return &values->all.items[values->all.count - 1].value;
}

uint64_t *pd_value_of(struct pd_values *values, uint64_t id)
{
	return find(values, id, 0);
}

void pd_values_read(struct pd_values *values, const struct pd_meta *meta,
		    const struct pd_event *event, const struct pd_sample *sample)
{
	const struct pd_counts *counts = &sample->counts;

	values->rises.count = 0;
	if (!counts->id)
		*PD_PUSH(values->rises) = (struct pd_rise){ event, sample->period };
	for (uint64_t n = 0; counts->id && n < counts->values.count; n++) {
		const unsigned char *item = counts->values.data + n * counts->stride;
		uint64_t id = pd_load64(item + counts->id), value = pd_load64(item);
		/* Inherited counters count for each thread apart, under one id. */
		uint64_t *last = find(values, id, event->attr.inherit ? sample->tid : 0);
		/* One that has fallen began anew. */
		struct pd_rise rise = { pd_meta_event_by_id(meta, id),
					value >= *last ? value - *last : value };

		*last = value;
		values->strays += !rise.event;
		if (rise.event && rise.period)
			*PD_PUSH(values->rises) = rise;
	}
}

void pd_values_free(struct pd_values *values)
{
	free(values->all.items);
	free(values->rises.items);
	pd_index_free(&values->index);
}
