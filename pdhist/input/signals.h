/* SIGTERM and SIGHUP stop the reading of a live stream, so that the counts so far are written. */
#pragma once

#include "common/stream/reader.h"

void signals_catch(const struct pd_reader *in); /* install the handlers, if in is a pipe */

/*
 * Call this before each read; it sets in->stopped once a signal has come and the input has drained.
 * If idle is set, it first waits for input or a signal.
 */
void signals_check(struct pd_reader *in, bool idle);

int signals_received(void); /* the signal's number, or 0 */
