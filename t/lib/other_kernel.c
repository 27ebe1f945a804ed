/*
 * For LD_PRELOAD: make the kernel look like one with other habits.
 *   LINUX=X.Y       it lacks each of the features below that came later
 *   REFUSE=WORD...  it lacks those that are named; for "once", perf_event_open(2) gives EINVAL the
 *                   first time, whatever the attr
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

static const struct {
	const char *word, *since;
} features[] = {
	{ "semaphore", "4.20" }, { "ksymbol", "5.1" },	 { "fsopen", "5.2" },
	{ "hw_index", "5.7" },	 { "build_id", "5.12" }, { "cgroup_switches", "5.13" },
	{ "lost", "6.0" },	 { "slice", "6.12" },	 { "inherited_read", "6.12" },
};

static bool refuses(const char *word)
{
	const char *words = getenv("REFUSE"), *version = getenv("LINUX");

	for (size_t n = 0; version && n < sizeof(features) / sizeof(*features); n++)
		if (!strcmp(word, features[n].word) && strverscmp(version, features[n].since) < 0)
			return true;
	return words && strstr(words, word);
}

static bool is_refused(const struct perf_event_attr *attr)
{
	static int calls;

	return (refuses("once") && !calls++) ||
	       (refuses("lost") && attr->read_format & FORMAT_LOST) ||
	       (refuses("build_id") && attr->build_id) || (refuses("ksymbol") && attr->ksymbol) ||
	       (refuses("hw_index") && attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) ||
	       (refuses("inherited_read") && attr->inherit &&
		attr->sample_type & PERF_SAMPLE_READ) ||
	       (refuses("exclude_guest") && attr->exclude_guest);
}

static int error_of(long number, const struct perf_event_attr *attr)
{
	if (number != SYS_perf_event_open)
		return (number == SYS_fsopen && refuses("fsopen")) ||
			       (number == SYS_bpf && refuses("bpf"))
			   ? ENOSYS
			   : 0;
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CGROUP_SWITCHES &&
	    refuses("cgroup_switches"))
		return ENOENT;
	return is_refused(attr) ? EINVAL : 0;
}

/* This kernel has no branches to sample, so the event opens without them. */
static void *without_branches(const struct perf_event_attr *attr, struct perf_event_attr *copy)
{
	*copy = *attr;
	copy->sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_STACK;
	copy->branch_sample_type = 0;
	return copy;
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

	int error = error_of(number, args[0]);
	struct perf_event_attr copy;

	if (error) {
		errno = error;
		return -1;
	}
	if (number == SYS_sched_setattr && refuses("slice")) /* it is accepted, and ignored */
		return 0;
	if (number == SYS_perf_event_open && refuses("hw_index"))
		args[0] = without_branches(args[0], &copy);
	return real(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

/* A probe with a semaphore is "p:NAME PATH:0xOFFSET(0xOFFSET)". */
ssize_t write(int fd, const void *data, size_t size)
{
	const char *call = size > 2 && !memcmp(data, "p:", 2) ? memmem(data, size, "(0x", 3) : NULL;

	if (call && refuses("semaphore")) {
		errno = EINVAL;
		return -1;
	}
	return syscall(SYS_write, fd, data, size);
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
