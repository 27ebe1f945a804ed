#include "pdrecord/elf/demangle.h"

#include <stddef.h>

const char demangle_lack[] =
    " (C++ and Rust names are mangled: pd was built without libiberty-dev)";

char *demangle(const char *symbol, bool with_parameters)
{
	(void)symbol, (void)with_parameters;
	return NULL;
}
