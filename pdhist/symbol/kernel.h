/* Symbols for the recorded kernel and its modules. */
#pragma once

#include "pdhist/symbol/resolver.h"

void kernel_load(struct resolver *r, const struct dso *dso, struct binary *b);
void kernel_load_module(struct resolver *r, const struct dso *dso, struct binary *b);

/* Whether the recording shows that its kernel is the one that runs here. */
bool kernel_is_running(struct resolver *r);
