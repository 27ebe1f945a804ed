/* Turn switch records into samples of offcpu-time. */
#pragma once

#include "common/stream/order.h"
#include "pdinject/wait/tags.h"

/* Its samples go straight to the sink behind tags, which it borrows. */
struct switches *switches_new(struct tags *tags);

/*
 * Show it each of a span's records, in time order, before passing that on.  True for a sample
 * that was taken at a switch, which the wait's will stand for.
 */
bool switches_take(struct switches *s, const struct pd_span *span, const struct pd_record *rec);

/* End the waits that are still open, and free s.  False if there were no switch records. */
bool switches_finish(struct switches *s);
