/* The names of errors, which the C library gives only from glibc 2.32. */
#pragma once

#include <stdint.h>

const char *errno_name(uint64_t number); /* such as "ENOENT", or NULL */
