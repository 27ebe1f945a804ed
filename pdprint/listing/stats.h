/* How many records there are of each type. */
#pragma once

#include "common/record/record.h"
#include "pdprint/output/printer.h"

enum { STATS_TYPES = 256 };

/* Zero it to begin. */
struct stats {
	uint64_t counts[STATS_TYPES + 1]; /* the last is for all higher types */
};

static inline void stats_add(struct stats *stats, const struct pd_record *rec)
{
	stats->counts[rec->type < STATS_TYPES ? rec->type : STATS_TYPES]++;
}

void stats_print(const struct stats *stats, struct printer *p);
