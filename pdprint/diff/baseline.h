/* The saved histogram that --diff compares with. */
#pragma once

#include "common/cli/options.h"
#include "common/hist/hist.h"

/* Exits 1 unless path holds exactly one histogram, whole: a gate must not pass by accident. */
void baseline_load(struct pd_hist *h, const char *path, bool force);
