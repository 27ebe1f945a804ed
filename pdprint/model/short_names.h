/* C++ and Rust names without their template arguments, as in "std::vector<>::push_back". */
#pragma once

#include "common/hist/hist.h"

/* Shorten the text from offset start to the buffer's end.  Any other name stays as it is. */
void short_names_shorten(struct pd_buffer *b, size_t start);

char *short_names_copy(const char *name);  /* for the caller to free */
void short_names_apply(struct pd_hist *h); /* to all its functions */
