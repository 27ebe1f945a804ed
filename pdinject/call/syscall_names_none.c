#include "pdinject/call/syscall_names.h"

#include <stddef.h>

const char syscall_names_lack[] = "pd was built without libseccomp-dev";

char *syscall_name(const char *machine, bool narrow, int32_t number)
{
	(void)machine, (void)narrow, (void)number;
	return NULL;
}
