#include "pdinject/call/syscall_names.h"

#include <fnmatch.h>
#include <seccomp.h>

#include "common/base/memory.h"

const char syscall_names_lack[] =
    "libseccomp does not know them, so it is older than the recorded kernel";

/* Where libseccomp's name for a machine differs, or it runs 32-bit programs too. */
static const struct family {
	const char *pattern, *wide, *narrow;
} families[] = {
	{ "x86_64", "x86_64", "x86" }, { "i?86", "x86", "x86" },     { "a*64", "aarch64", "arm" },
	{ "arm*", "arm", "arm" },      { "s390x", "s390x", "s390" }, { "ppc64", "ppc64", "ppc" },
};

char *syscall_name(const char *machine, bool narrow, int32_t number)
{
	for (size_t n = 0; n < PD_COUNT(families); n++) {
		if (fnmatch(families[n].pattern, machine, 0) == 0) {
			machine = narrow ? families[n].narrow : families[n].wide;
			break;
		}
	}

	uint32_t arch = seccomp_arch_resolve_name(machine);

	return arch && number >= 0 ? seccomp_syscall_resolve_num_arch(arch, number) : NULL;
}
