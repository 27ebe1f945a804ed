/* /tmp/perf-PID.map, in which a runtime lists the code that it generates. */
#pragma once

#include "pdhist/base/text_file.h"
#include "pdhist/elf/symtab.h"

/*
 * Add the map's symbols to tab; their names are lent by file.  Where lines overlap, the later wins.
 * Returns the number of malformed lines.
 */
size_t perf_map_parse(struct text_file *file, struct symtab *tab);
