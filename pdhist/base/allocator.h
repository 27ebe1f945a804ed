/*
 * Wrappers around malloc(3) end pdhist with "out of memory" when an allocation fails.  libelf,
 * libdw and the decompressors would report such a failure as a damaged file or as no answer, and
 * libdw often does not test for it.
 */
#pragma once

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

/* A request for more than the machine's memory comes from a damaged file, so it just fails. */
static inline void *allocation_checked(void *memory, size_t count, size_t size)
{
	size_t bytes;

	if (!memory && !__builtin_mul_overflow(count, size, &bytes) && bytes &&
	    bytes / (size_t)getpagesize() < (size_t)sysconf(_SC_PHYS_PAGES))
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}
