/* Symbols for the recorded kernel and its modules. */
#pragma once

#include "pdhist/symbol/resolver.h"

void kernel_load(struct resolver *r, const struct dso *dso, struct binary *b);
void kernel_load_module(struct resolver *r, const struct dso *dso, struct binary *b);

/* Whether the recording shows that its kernel is the one that runs here. */
bool kernel_is_running(struct resolver *r);

/* Begin to read the running kernel's names, if the recording may need them. */
void kernel_read_ahead(struct resolver *r);

/* Whether loading dso now would only wait for those, and gives nothing but names. */
bool kernel_would_wait(struct resolver *r, const struct dso *dso);
