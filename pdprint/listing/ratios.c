/* The figure that a table gives beside a count, such as instructions per cycle. */
#include <math.h>

#include "common/record/timing.h"
#include "pdprint/listing/listing.h"

static const struct ratio {
	uint32_t part, whole; /* hardware events */
	double factor;
	const char *words;
} ratios[] = {
	{ PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, 1, " instructions per cycle" },
	{ PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 100, "% of branches" },
	{ PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, 100,
	  "% of cache references" },
};

/* Whether `a` is that hardware event, on the same core type as `b` and in the same modes. */
static bool is_beside(const struct perf_event_attr *a, uint32_t event,
		      const struct perf_event_attr *b)
{
	return a->type == PERF_TYPE_HARDWARE && (uint32_t)a->config == event &&
	       a->config >> 32 == b->config >> 32 && a->exclude_user == b->exclude_user &&
	       a->exclude_kernel == b->exclude_kernel && a->exclude_host == b->exclude_host;
}

/* An event that is counted twice, as in two cgroups, goes with the same turn of its partner. */
static double whole_of(const struct counters *counters, const struct pd_meta *meta, size_t n,
		       const struct ratio *ratio)
{
	const struct perf_event_attr *own = &meta->events.items[n]->attr;
	size_t turn = 0;

	for (size_t k = 0; k < n; k++)
		turn += is_beside(&meta->events.items[k]->attr, ratio->part, own);
	for (size_t k = 0; k < counters->events.count; k++)
		if (is_beside(&meta->events.items[k]->attr, ratio->whole, own) && !turn--)
			return counters->events.items[k].count;
	return NAN;
}

char *ratio_text(const struct counters *counters, const struct pd_meta *meta, size_t n)
{
	const struct perf_event_attr *own = &meta->events.items[n]->attr;
	double count = counters->events.items[n].count;

	if (isnan(count))
		return NULL;
	if (pd_is_clock(own) && counters->length)
		return pd_format("%.2f CPUs used", count / (double)counters->length);
	for (const struct ratio *r = ratios; r < ratios + PD_COUNT(ratios); r++) {
		double whole = is_beside(own, r->part, own) ? whole_of(counters, meta, n, r) : NAN;

		if (whole > 0)
			return pd_format("%.2f%s", r->factor * count / whole, r->words);
	}
	return NULL;
}
