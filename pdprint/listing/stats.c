#include "pdprint/listing/stats.h"

#include <stdio.h>

#include "pdprint/format/format.h"

void stats_print(const struct stats *stats, struct printer *p)
{
	const struct format *format = p->opt->format;
	uint64_t total = 0;

	for (uint32_t type = 0; type <= STATS_TYPES; type++)
		total += stats->counts[type];
	format->listings->begin(p, LISTING_STATS);
	if (total && !format->one_table) /* a script would add it to the rest */
		format->listings->count(p, "TOTAL", total, total);
	for (uint32_t type = 0; type <= STATS_TYPES; type++) {
		const char *name = type < STATS_TYPES ? pd_record_name(type) : "UNKNOWN";
		char number[16];

		if (!stats->counts[type])
			continue;
		snprintf(number, sizeof(number), "TYPE_%u", type);
		format->listings->count(p, name ? name : number, stats->counts[type], total);
	}
}
