/* The names that mean the same on every machine: hardware, software and cache events. */
#pragma once

#include "pdrecord/system/machine.h"

struct generic {
	uint32_t type;
	uint64_t config;
};

bool generic_find(const char *name, struct generic *found);
bool generic_find_raw(const char *name, struct generic *found); /* such as r1a8 */

/* The usual name of each, and with `all` the other spellings of hardware and software events. */
struct names generic_names(bool all);
