/* This machine's system calls. */
#pragma once

#include "pdrecord/system/id_set.h"

/*
 * Add the numbers of those in some lists of names and numbers, as native or as 32-bit programs have
 * them.  Adds none if a list is NULL, which stands for all.  Exits if a name is unknown.
 */
void syscalls_add(struct id_set *numbers, const char *const lists[], size_t count, bool is_32_bit);

int syscall_number(const char *name, bool is_32_bit); /* negative if only the others have it */
