#include "common/record/readings.h"

#include <stdlib.h>

uint64_t *pd_reading_of(struct pd_readings *readings, uint64_t id, int32_t tid)
{
	struct pd_probe probe =
	    pd_index_probe(&readings->index, pd_hash(pd_hash(0, id), (uint32_t)tid));

	for (uint32_t n; readings->all.items && pd_index_next(&readings->index, &probe, &n);)
		if (readings->all.items[n].id == id && readings->all.items[n].tid == tid)
			return &readings->all.items[n].value;
	pd_index_add(&readings->index, &probe, readings->all.count);
	*PD_PUSH(readings->all) = (struct pd_reading){ .id = id, .tid = tid };
	return &readings->all.items[readings->all.count - 1].value;
}

void pd_readings_read(struct pd_readings *readings, const struct pd_meta *meta,
		      const struct pd_event *event, const struct pd_sample *sample)
{
	const struct pd_counts *counts = &sample->counts;

	readings->rises.count = 0;
	if (!counts->id)
		*PD_PUSH(readings->rises) = (struct pd_rise){ event, sample->period };
	for (uint64_t n = 0; counts->id && n < counts->values.count; n++) {
		const unsigned char *item = counts->values.data + n * counts->stride;
		uint64_t id = pd_load64(item + counts->id), value = pd_load64(item);
		/* Inherited counters count for each thread apart, under one id. */
		uint64_t *last = pd_reading_of(readings, id, event->attr.inherit ? sample->tid : 0);
		/* One that has fallen began anew. */
		struct pd_rise rise = { pd_meta_event_by_id(meta, id),
					value >= *last ? value - *last : value };

		*last = value;
		readings->strays += !rise.event;
		if (rise.event && rise.period)
			*PD_PUSH(readings->rises) = rise;
	}
}

void pd_readings_free(struct pd_readings *readings)
{
	free(readings->all.items);
	free(readings->rises.items);
	pd_index_free(&readings->index);
}
