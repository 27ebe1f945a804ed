#include "common/record/counter_totals.h"

#include <stdlib.h>

uint64_t *pd_counter_total_of(struct pd_counter_totals *totals, uint64_t id, int32_t tid)
{
	struct pd_probe probe =
	    pd_index_probe(&totals->index, pd_hash(pd_hash(0, id), (uint32_t)tid));

	for (uint32_t n; totals->all.items && pd_index_next(&totals->index, &probe, &n);)
		if (totals->all.items[n].id == id && totals->all.items[n].tid == tid)
			return &totals->all.items[n].value;
	pd_index_add(&totals->index, &probe, totals->all.count);
	*PD_PUSH(totals->all) = (struct pd_counter_total){ .id = id, .tid = tid };
	return &totals->all.items[totals->all.count - 1].value;
}

void pd_counter_totals_take(struct pd_counter_totals *totals, const struct pd_meta *meta,
			    const struct pd_event *event, const struct pd_sample *sample)
{
	const struct pd_counts *counts = &sample->counts;

	totals->deltas.count = 0;
	if (!counts->id)
		*PD_PUSH(totals->deltas) = (struct pd_delta){ event, sample->period };
	for (uint64_t n = 0; counts->id && n < counts->values.count; n++) {
		const unsigned char *item = counts->values.data + n * counts->stride;
		uint64_t id = pd_load64(item + counts->id), value = pd_load64(item);
		/* Inherited counters count for each thread apart, under one id. */
		uint64_t *last =
		    pd_counter_total_of(totals, id, event->attr.inherit ? sample->tid : 0);
		/* One that has fallen began anew. */
		struct pd_delta delta = { pd_meta_event_by_id(meta, id),
					  value >= *last ? value - *last : value };

		*last = value;
		totals->undeclared += !delta.event;
		if (delta.event && delta.period)
			*PD_PUSH(totals->deltas) = delta;
	}
}

void pd_counter_totals_free(struct pd_counter_totals *totals)
{
	free(totals->all.items);
	free(totals->deltas.items);
	pd_index_free(&totals->index);
}
