/* In a static program, the linker's --wrap sends each call here. */
#include "pdhist/base/allocator.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
typeof(malloc) __real_malloc, __wrap_malloc;
typeof(calloc) __real_calloc, __wrap_calloc;
typeof(realloc) __real_realloc, __wrap_realloc;

void *__wrap_malloc(size_t size)
{
	return allocation_checked(__real_malloc(size), 1, size);
}

void *__wrap_calloc(size_t count, size_t size)
{
	return allocation_checked(__real_calloc(count, size), count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
	return allocation_checked(__real_realloc(old, size), 1, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
