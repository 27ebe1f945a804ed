/* Adapts a histogram to its reader, a person or a script, before it is shown. */
#pragma once

#include "pdprint/model/runtimes.h"
#include "pdprint/output/options.h"

/* In a picture, the frames on top of the stacks that were off the CPU. */
#define WAITING_FRAME "[waiting]"
#define PREEMPTED_FRAME "[preempted]"

/* This frame is added for the runtime-only view, where it stands for the stacks with no runtime. */
#define NATIVE_FRAME "[native code]"

/* Call it once.  baseline is that of --diff, or NULL, and is prepared alike. */
void prepare(struct pd_hist *h, struct pd_hist *baseline, const struct options *opt);
