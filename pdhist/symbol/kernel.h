/* Symbols for the recorded kernel. */
#ifndef PDHIST_KERNEL_H
#define PDHIST_KERNEL_H

#include "pdhist/symbol/resolver.h"

void kernel_load(struct resolver *r, const struct dso *dso, struct binary *b);

#endif
