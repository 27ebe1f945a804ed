/* These replace the C library's functions.  They call those, or ones that are preloaded. */
#include "pdhist/base/allocator.h"

#include <dlfcn.h>

/*
 * The real function.  It is NULL during the lookup, because an older dlsym(3) allocates; that one
 * copes with a failure.
 */
static void *next(void *_Atomic *known, const char *name)
{
	static _Thread_local volatile int seeking;

	if (!*known && !seeking) {
		seeking = 1;
		*known = dlsym(RTLD_NEXT, name);
		seeking = 0;
	}
	return *known;
}

void *malloc(size_t size)
{
	static void *_Atomic known;
	typeof(malloc) *real = next(&known, "malloc");

	return real ? allocation_checked(real(size), 1, size) : NULL;
}

void *calloc(size_t count, size_t size)
{
	static void *_Atomic known;
	typeof(calloc) *real = next(&known, "calloc");

	return real ? allocation_checked(real(count, size), count, size) : NULL;
}

void *realloc(void *old, size_t size)
{
	static void *_Atomic known;
	typeof(realloc) *real = next(&known, "realloc");

	return real ? allocation_checked(real(old, size), 1, size) : NULL;
}
