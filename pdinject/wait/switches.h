/* Turn switch records into samples of offcpu-time. */
#pragma once

#include "pdinject/duration/ordered.h"
#include "pdinject/wait/add_ids.h"

/* Borrows both.  Its own samples have ids already, so they go straight to ids->next. */
struct switches *switches_new(struct add_ids *ids, const struct loss_lookahead *ahead);

/*
 * Show it each record, in time order, before passing that on.  True for a sample
 * that was taken at a switch, which the wait's will stand for.
 */
bool switches_take(struct switches *s, const struct ordered *next);

/* End the waits that are still open, and free s.  False if there were no switch records. */
bool switches_finish(struct switches *s);
