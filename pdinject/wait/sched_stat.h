/* -s: charge the time that a thread spends off the CPU to the stack at which it left. */
#pragma once

#include "pdinject/duration/lookahead.h"
#include "pdinject/sink.h"

/*
 * Read the recording to its end, and hand it to next in time order.  It may gain an event, and its
 * records an id, so next must not read them by in's meta.  It keeps `ahead` up.
 */
void waits_charge(struct pd_reader *in, struct loss_lookahead *ahead, const struct sink *next);
