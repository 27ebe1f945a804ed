/*
 * For LD_PRELOAD: make the kernel look like one with other habits.
 *   REFUSE=WORD...  perf_event_open(2) gives EINVAL for an attr with any of lost, build_id, ksymbol
 *                   and exclude_guest; for "once", it does so the first time, whatever the attr
 *   LOST=N          each event reads as having lost N records
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FORMAT_LOST = 1 << 4 };

static bool refuses(const char *word)
{
	const char *words = getenv("REFUSE");

	return words && strstr(words, word);
}

static bool is_refused(const struct perf_event_attr *attr)
{
	static int calls;

	return (refuses("once") && !calls++) ||
	       (refuses("lost") && attr->read_format & FORMAT_LOST) ||
	       (refuses("build_id") && attr->build_id) || (refuses("ksymbol") && attr->ksymbol) ||
	       (refuses("exclude_guest") && attr->exclude_guest);
}

long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	void *args[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		args[i] = va_arg(list, void *);
	va_end(list);
	if (number == SYS_perf_event_open && is_refused(args[0])) {
		errno = EINVAL;
		return -1;
	}
	return real(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

ssize_t read(int fd, void *data, size_t size)
{
	ssize_t got = syscall(SYS_read, fd, data, size);
	const char *count = getenv("LOST");
	uint64_t id;

	if (count && got >= 8 && ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0)
		memcpy((char *)data + got - 8, &(uint64_t){ strtoull(count, NULL, 10) }, 8);
	return got;
}
