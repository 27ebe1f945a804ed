#include "pdhist/demangle/display_name.h"

#include <stdatomic.h>

#include "common/base/message.h"

char *demangle(const char *name, bool with_parameters)
{
	static atomic_bool warned;

	(void)with_parameters;
	if (name[0] == '_' && (name[1] == 'Z' || name[1] == 'R') && !atomic_exchange(&warned, true))
		pd_warn("C++ and Rust names stay mangled: pd was built without libiberty-dev");
	return NULL;
}
