/* A histogram into a stream, as common/hist/load.c reads it. */
#pragma once

#include "common/hist/hist.h"
#include "common/stream/writer.h"

/* The events and features of its source must be in the stream already. */
void save_histogram(struct pd_writer *out, const struct pd_hist *h);
