#include "pdhist/symbol/demangle.h"

#include <stdbool.h>

#include "common/base/message.h"

char *demangle(const char *name)
{
	static bool warned;

	if (!warned && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R')) {
		warned = true;
		pd_warn("C++ and Rust names stay mangled: pd was built without libiberty-dev");
	}
	return NULL;
}

char *demangle_in_full(const char *name)
{
	return demangle(name);
}
