/* What the kernel says that it did not record. */
#pragma once

#include "common/record/meta.h"

/* Zero it to begin. */
struct pd_gaps {
	uint64_t lost_records, lost_samples, throttles;
};

/* Count a LOST, LOST_SAMPLES or THROTTLE record, and ignore others.  False if it is malformed. */
bool pd_gaps_add(struct pd_gaps *gaps, const struct pd_record *rec);
uint64_t pd_gaps_lost(const struct pd_gaps *gaps, const struct pd_meta *meta);

/* Warn of whichever is not 0.  name is the input's. */
void pd_gaps_warn(const char *name, uint64_t lost, uint64_t throttles);
