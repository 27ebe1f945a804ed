/* The options that print text.  Each function reads a recording to its end, and appends to text. */
#pragma once

#include "common/stream/reader.h"
#include "pdhist/options.h"

/* --tasks: the tree of processes, with their starts, lifetimes and CPU times. */
void tasks_list(struct pd_reader *in, struct options *opt, struct pd_buffer *text);

/* --maps: the last mappings of the kernel and of each process. */
void maps_list(struct pd_reader *in, struct options *opt, struct pd_buffer *text);
