#include "pdrecord/elf/demangle.h"

#include <stddef.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <libiberty/demangle.h>

const char demangle_lack[] = "";

char *demangle(const char *symbol, bool with_parameters)
{
	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
		return NULL;
	return cplus_demangle(symbol, DMGL_AUTO | DMGL_ANSI |
					  (with_parameters ? DMGL_PARAMS | DMGL_RET_DROP : 0));
}
