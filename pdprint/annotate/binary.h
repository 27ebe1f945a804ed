/* The file that holds an object's code. */
#pragma once

#include <stdint.h>

/*
 * The path, or perf's cached copy, if its build-id is id (in hexadecimal; "" takes any).  The
 * result cannot pass for an option.  If it is NULL, *problem says why.  The caller frees either.
 * folder is the cache, or NULL for the usual one.
 */
char *binary_find(const char *path, const char *id, const char *folder, char **problem);

/* The size of the function at start, by the file's symbols or its debug file's; 0 if unknown. */
uint64_t binary_function_size(const char *path, const char *id, const char *folder, uint64_t start);
