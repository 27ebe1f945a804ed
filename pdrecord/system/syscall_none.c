#include "pdrecord/system/syscall.h"

#include "common/base/message.h"

int syscall_number(const char *name, bool is_32_bit)
{
	(void)is_32_bit;
	pd_fail("--syscalls: give the number of %s: pd was built without libseccomp-dev", name);
}
