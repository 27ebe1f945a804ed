#include <inttypes.h>
#include <stdio.h>

#include "pdprint/listing/listing.h"
#include "pdprint/output/field_writer.h"

static const char *const columns[] = { "type", "count", NULL };

static void put_count(struct printer *p, const char *type, uint64_t count, uint64_t total)
{
	if (!p->opt->format->dialect) {
		put_format(&p->text, "%20s events: %10" PRIu64 "  (%5.1f%%)\n", type, count,
			   percent_of(count, total));
		return;
	}

	struct field_writer c = row_begin(p, columns);

	field_text(&c, type);
	put_unsigned(field(&c), count);
	row_end(&c);
}

void stats_print(const struct stats *stats, struct printer *p)
{
	uint64_t total = 0;

	for (uint32_t type = 0; type <= STATS_TYPES; type++)
		total += stats->counts[type];
	if (p->opt->format->dialect)
		name_columns(p, columns);
	else
		put_text(&p->text, "Aggregated stats:\n");
	if (total && !p->opt->format->dialect) /* a script would add it to the rest */
		put_count(p, "TOTAL", total, total);
	for (uint32_t type = 0; type <= STATS_TYPES; type++) {
		const char *name = type < STATS_TYPES ? pd_record_name(type) : "UNKNOWN";
		char number[16];

		if (!stats->counts[type])
			continue;
		snprintf(number, sizeof(number), "TYPE_%u", type);
		put_count(p, name ? name : number, stats->counts[type], total);
	}
}
