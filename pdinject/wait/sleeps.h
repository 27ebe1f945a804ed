/* -s: charge the time that a thread spends off the CPU to the stack at which it left. */
#pragma once

#include "pdinject/sink.h"

/*
 * Read the recording to its end, and hand it to next in time order.  Only if next is the last step
 * may the layout of the records change.
 */
void sleeps_charge(struct pd_reader *in, const struct sink *next, bool last);
