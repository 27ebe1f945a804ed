#include "pdrecord/probe.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int probe_open(const struct perf_event_attr *attr, int tid, int cpu, int group, unsigned flags)
{
	struct perf_event_attr copy = *attr; /* the kernel may write to its size */

	return (int)syscall(SYS_perf_event_open, &copy, tid, cpu, group,
			    (unsigned long)flags | PERF_FLAG_FD_CLOEXEC);
}

bool probe_has_event(const struct perf_event_attr *attr)
{
	struct perf_event_attr trial = { .size = ATTR_SIZE,
					 .type = attr->type,
					 .config = attr->config,
					 .disabled = 1,
					 .exclude_kernel = 1,
					 .exclude_hv = 1 };
	int fd = probe_open(&trial, 0, -1, -1, 0);

	if (fd < 0 && errno != ENOENT) { /* some PMUs cannot leave out the kernel */
		trial.exclude_kernel = trial.exclude_hv = 0;
		fd = probe_open(&trial, 0, -1, -1, 0);
	}
	return fd >= 0 && close(fd) == 0;
}

bool probe_has_kernel(void)
{
	struct perf_event_attr trial = { .size = ATTR_SIZE,
					 .type = PERF_TYPE_SOFTWARE,
					 .disabled = 1 };
	int fd = probe_open(&trial, 0, -1, -1, 0);

	return fd >= 0 && close(fd) == 0;
}

/* A pinned group goes before all others, and reads as empty if it still finds no room. */
static bool runs_pinned(const struct event *members, size_t count, int tid, int cpu)
{
	int *fds = pd_alloc(count, sizeof(int));
	size_t opened = 0;
	uint64_t value;

	for (; opened < count; opened++) {
		struct perf_event_attr attr = members[opened].attr;

		attr.pinned = attr.disabled = opened == 0;
		attr.inherit = attr.inherit_stat = attr.enable_on_exec = 0;
		attr.read_format = 0;
		fds[opened] = probe_open(&attr, tid, cpu, opened ? fds[0] : -1, 0);
		if (fds[opened] < 0)
			break;
	}

	bool runs = opened < count || ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0) != 0 ||
		    read(fds[0], &value, sizeof(value)) != 0;

	while (opened)
		close(fds[--opened]);
	free(fds);
	return runs;
}

/*
 * The kernel's own check, at the opening, overlooks counters that the NMI watchdog holds, and on
 * arm64 a leader that is disabled.  Such a group opens, and then never runs.
 */
bool probe_group_fits(const struct event *members, size_t count)
{
	int cpu = members->cpus.items[0];
	cpu_set_t before, there;

	if (members->cpu_only)
		return runs_pinned(members, count, -1, cpu);
	CPU_ZERO(&there);
	CPU_SET((size_t)cpu, &there);

	bool moved = members->one_core_type && sched_getaffinity(0, sizeof(before), &before) == 0 &&
		     sched_setaffinity(0, sizeof(there), &there) == 0;
	bool fits = runs_pinned(members, count, 0, -1);

	if (moved)
		sched_setaffinity(0, sizeof(before), &before);
	return fits;
}
