#include "pdhist/symbol/demangle.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <libiberty/demangle.h>

char *demangle(const char *name)
{
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;

	/* Rust's older names are valid C++ too, so they are tried first.  They end in a hash. */
	char *plain =
	    name[1] == 'R' || strstr(name, "17h") ? rust_demangle(name, DMGL_NO_OPTS) : NULL;

	return plain ? plain : cplus_demangle_v3(name, DMGL_ANSI);
}
