/* Dates, in nanoseconds since 1970.  An epoch is what to add to a stream's time to get one. */
#pragma once

#include "common/record/meta.h"
#include "common/record/private.h"

/* Each gives 0 if it cannot tell. */
uint64_t pd_private_epoch(struct pd_private priv);
uint64_t pd_header_epoch(const struct pd_meta *meta); /* as after perf record -k */

enum { PD_DATE_TEXT = 64 };

/* Such as "2026-03-01 14:00:30.250 +0100", in the local zone.  Returns text. */
char *pd_date_text(uint64_t date, char text[PD_DATE_TEXT]);
