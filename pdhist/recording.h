/* One recording, from its first record to its histogram. */
#ifndef PDHIST_RECORDING_H
#define PDHIST_RECORDING_H

#include "common/writer.h"
#include "pdhist/options.h"

void recording_count(struct pd_reader *in, const struct options *opt, struct pd_writer *out);

#endif
