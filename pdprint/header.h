/* Where and how a recording was made. */
#ifndef PDPRINT_HEADER_H
#define PDPRINT_HEADER_H

#include "common/meta.h"
#include "pdprint/printer.h"

/* Prints what meta has, under perf's names.  A feature that does not parse costs a warning. */
void header_print(const struct pd_meta *meta, struct printer *p);

#endif
