/* The children that the processes of -p had already, which inherit no events. */
#pragma once

#include "pdrecord/target/target.h"

/* NULL, which the others accept, if there are none or none were wanted.  Borrows target. */
struct children *children_find(const struct target *target, const struct options *opt);

/* Call it often, with the nanoseconds since the start: a child's time goes when the child does. */
void children_watch(struct children *c, uint64_t elapsed);

/* Warn if they used a real share of the CPU time.  Frees c. */
void children_finish(struct children *c);
