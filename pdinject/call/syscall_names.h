/* The names of system calls. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * machine is as uname(2) gives it, and `narrow` asks for its 32-bit programs' numbers.  NULL if the
 * name is not known; the caller frees it.
 */
char *syscall_name(const char *machine, bool narrow, int32_t number);

extern const char syscall_names_lack[]; /* why a name may not be known */
