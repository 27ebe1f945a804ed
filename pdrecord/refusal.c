#include "pdrecord/refusal.h"

#include <errno.h>
#include <sys/resource.h>

#include "common/message.h"
#include "pdrecord/machine.h"

bool refusal_is_permission(int error)
{
	return error == EACCES || error == EPERM;
}

bool refusal_is_unsupported(int error)
{
	return error == ENOENT || error == ENODEV || error == ENXIO || error == EOPNOTSUPP;
}

static unsigned long long soft_limit(unsigned resource)
{
	struct rlimit limit = { 0 };

	getrlimit(resource, &limit);
	return limit.rlim_cur;
}

static _Noreturn void refuse_permission(const struct event *event, const struct target *target,
					int tid, int error)
{
	long level = machine_setting("perf_event_paranoid", 2), needed = 2;
	const char *what = "", *instead = "";

	if (target->kind == TARGET_CPUS) {
		needed = 0;
		what = " whole CPUs";
		instead = level <= 2 ? "name a command or -p PID, " : "";
	} else if (!event->attr.exclude_kernel) {
		needed = 1;
		what = " the kernel";
		instead = level <= 2 && event->modes_given ? "ask for :u, " : "";
	}
	/* The setting gives EACCES; a container's seccomp filter gives EPERM. */
	if (error == EACCES && level > needed)
		pd_fail("no permission to sample%s, as kernel.perf_event_paranoid is %ld; %srun as "
			"root, or run: sudo sysctl kernel.perf_event_paranoid=%ld",
			what, level, instead, needed);
	if (error == EACCES && target->kind == TARGET_PROCESSES)
		pd_fail("no permission to sample task %d, which is another user's or privileged; "
			"run as its owner or as root",
			tid);
	pd_fail("no permission to sample: a security policy forbids perf_event_open (%s); in a "
		"container, add the capability PERFMON",
		strerror(error));
}

void refusal_of_event(const struct event *event, const struct target *target, int tid, int error)
{
	const char *name = event->base_name;

	if (refusal_is_permission(error))
		refuse_permission(event, target, tid, error);
	if (refusal_is_unsupported(error))
		pd_fail("%s: this machine cannot sample that event (virtual machines often have no "
			"hardware counters); try -e cpu-clock",
			name);
	switch (error) {
	case ESRCH:
		pd_fail("the processes to sample have already ended");
	case EMFILE:
		pd_fail("out of file descriptors: each event needs one for each of %zu CPUs and "
			"%zu threads, and the limit is %llu; raise ulimit -n, or use -a",
			event->cpus->count, target->threads.count, soft_limit(RLIMIT_NOFILE));
	case ENOSYS:
		pd_fail("this kernel or sandbox has no perf_event_open; sampling needs Linux with "
			"CONFIG_PERF_EVENTS");
	case EBUSY:
		pd_fail("%s: another profiler has the counters to itself; stop it, or try -e "
			"cpu-clock",
			name);
	default:
		pd_fail("%s: perf_event_open: %s; dmesg may say more", name, strerror(error));
	}
}

void refusal_of_rings(size_t count, size_t bytes, int error)
{
	if (error == EPERM)
		pd_fail("%zu buffers of %zu KB exceed the memory that you may lock: "
			"kernel.perf_event_mlock_kb (%ld for each CPU, shared by all your "
			"recordings) plus ulimit -l (%llu); lower -m, or raise either",
			count, bytes / 1024, machine_setting("perf_event_mlock_kb", 516),
			soft_limit(RLIMIT_MEMLOCK) / 1024);
	pd_fail("cannot map %zu buffers of %zu KB: %s; lower -m", count, bytes / 1024,
		strerror(error));
}
