#include "pdhist/base/resource_errors.h"

#include "common/base/message.h"
#include "common/binary/elf_id.h"

void resource_error_check(int error, const char *path)
{
	if (pd_is_shortage(error))
		pd_fail("%s: %s%s", path, strerror(error),
			error == EMFILE ? "; allow more with ulimit -n" : "");
}

int resource_error_checked(int fd, const char *path)
{
	if (fd < 0)
		resource_error_check(errno, path);
	return fd;
}

int resource_error_open(const char *path)
{
	return resource_error_checked(pd_open_regular(path), path);
}
