/* The names of JavaScript's functions, which are the same in a recording and in V8's profiles. */
#pragma once

#include <stdint.h>

/* Release each with free(). */
char *pd_js_path(const char *url); /* a script's URL stays as it is unless it names a file */
char *pd_js_symbol(const char *name, const char *path); /* the name may be empty */
char *pd_js_variant(int64_t line, int64_t column);	/* of the function's start, from 1 */
