/* -s: charge the time that a thread spends off the CPU to the stack at which it left. */
#ifndef PDINJECT_WAIT_SLEEPS_H
#define PDINJECT_WAIT_SLEEPS_H

#include "pdinject/sink.h"

/* Read the recording to its end, and hand it to next in time order. */
void sleeps_charge(struct pd_reader *in, const struct sink *next);

#endif
