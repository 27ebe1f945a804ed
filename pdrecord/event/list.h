/* --list. */
#pragma once

#include "pdrecord/event/pmu.h"

/*
 * Print the events that this machine has.  With patterns (NULL, or ending in one), only those
 * whose name or kind matches any.  False if there are none.
 */
bool events_print(const struct pmus *pmus, char *const patterns[]);
