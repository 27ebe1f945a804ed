/* C++ and Rust names. */
#pragma once

#include <stdbool.h>

/* For the caller to free; NULL if the symbol is not mangled. */
char *demangle(const char *symbol, bool with_parameters);

extern const char demangle_lack[]; /* to end a message about a missing name */
