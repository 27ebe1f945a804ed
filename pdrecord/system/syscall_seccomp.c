#include "pdrecord/system/syscall.h"

#include <seccomp.h>
#include <stdlib.h>

#include "common/base/message.h"
#include "common/cli/suggest.h"

enum { NUMBERS_TO_OFFER = 1024 };

static uint32_t arch_of(bool is_32_bit)
{
	static const uint32_t pairs[][2] = { { SCMP_ARCH_X86_64, SCMP_ARCH_X86 },
					     { SCMP_ARCH_AARCH64, SCMP_ARCH_ARM },
					     { SCMP_ARCH_S390X, SCMP_ARCH_S390 },
					     { SCMP_ARCH_PPC64, SCMP_ARCH_PPC } };

	for (size_t n = 0; is_32_bit && n < PD_COUNT(pairs); n++)
		if (pairs[n][0] == seccomp_arch_native())
			return pairs[n][1];
	return SCMP_ARCH_NATIVE;
}

/* For the calls that socketcall and ipc also make, libseccomp knows a number only by its name. */
static int number_of(const char *name, bool is_32_bit, struct pd_suggestions *near)
{
	int number = seccomp_syscall_resolve_name_arch(arch_of(is_32_bit), name);

	for (int n = 0; number < 0 && n < NUMBERS_TO_OFFER; n++) {
		char *known = seccomp_syscall_resolve_num_arch(arch_of(is_32_bit), n);

		if (known && strcmp(known, name) == 0)
			number = n;
		else if (known && near)
			pd_suggestions_offer(near, known);
		free(known);
	}
	return number;
}

int syscall_number(const char *name, bool is_32_bit)
{
	struct pd_suggestions near = { .typed = name };

	if (number_of(name, false, NULL) < 0 && number_of(name, true, NULL) < 0) {
		number_of(name, false, &near);
		pd_misuse("--syscalls: this machine has no system call \"%s\"%s", name,
			  pd_suggestions_finish(&near));
	}
	return number_of(name, is_32_bit, NULL);
}
