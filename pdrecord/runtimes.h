/* The table of runtimes.  A set of them has a bit for each one's place in it. */
#pragma once

#include "pdrecord/remote/runtime.h"

enum { RUNTIMES = 3 };

extern const struct runtime *const runtimes[RUNTIMES];
