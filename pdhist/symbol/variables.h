/* The global and static variables of a binary, which are read only if one is asked for. */
#pragma once

#include "pdhist/symbol/resolver.h"

/* The name of the one at address, in the process that has the binary's code at map; or NULL. */
const char *variables_find(struct resolver *r, const struct map *map, uint64_t address);
