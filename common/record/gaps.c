#include "common/record/gaps.h"

#include <inttypes.h>

#include "common/base/message.h"

bool pd_gaps_add(struct pd_gaps *gaps, const struct pd_record *rec)
{
	enum { FILTERED_BY_BPF = 1 << 15 };
	struct pd_cursor c = pd_body(rec);

	if (rec->type == PERF_RECORD_LOST && pd_take(&c, 1, 8))
		gaps->lost_records += pd_u64(&c);
	else if (rec->type == PERF_RECORD_LOST_SAMPLES && !(rec->misc & FILTERED_BY_BPF))
		gaps->lost_samples += pd_u64(&c);
	gaps->throttles += rec->type == PERF_RECORD_THROTTLE;
	return !c.overrun;
}

/* Newer recorders end by repeating, as LOST_SAMPLES, what the LOST records have said. */
uint64_t pd_gaps_lost(const struct pd_gaps *g, const struct pd_meta *meta)
{
	if (meta->events.count && meta->events.items[0]->attr.read_format & PD_FORMAT_LOST)
		return g->lost_records > g->lost_samples ? g->lost_records : g->lost_samples;
	return g->lost_records + g->lost_samples;
}

void pd_gaps_warn(const char *name, uint64_t lost, uint64_t throttles)
{
	if (lost)
		pd_warn("%s: %" PRIu64 " samples or other records were lost while recording", name,
			lost);
	if (throttles)
		pd_warn("%s: the kernel throttled sampling %" PRIu64
			" times, so the busiest code is undercounted; record with a lower -F",
			name, throttles);
}
