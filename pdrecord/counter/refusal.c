#include "pdrecord/counter/refusal.h"

#include <errno.h>
#include <sys/resource.h>

#include "common/base/message.h"
#include "pdrecord/event/trial_open.h"
#include "pdrecord/system/tracefs.h"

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

	if (target->kind == TARGET_CPUS || event->cpu_only) {
		needed = 0;
		what = " whole CPUs";
		instead = level <= 2 && !event->cpu_only ? "name a command or -p PID, " : "";
	} else if (event->tracepoint && (error == EPERM || level >= 0) && !trial_has_kernel()) {
		needed = -1;
		what = " tracepoints";
		error = EACCES;
	} else if (!event->attr.exclude_kernel && !trial_has_kernel()) {
		needed = 1;
		what = " the kernel";
		instead = level <= 2 && event->modes_given ? "ask for :u, " : "";
	}
	/* The setting gives EACCES; a container's seccomp filter gives EPERM. */
	if (error == EACCES && level > needed)
		pd_fail("no permission to sample%s, as kernel.perf_event_paranoid is %ld; %srun as "
			"root, or run: sudo sysctl kernel.perf_event_paranoid=%ld",
			what, level, instead, needed);
	if (error == EACCES && target->by_user)
		pd_fail(
		    "no permission to sample that user's processes; run as that user or as root");
	if (error == EACCES && tid > 0 && target->kind != TARGET_COMMAND)
		pd_fail("no permission to sample task %d, which is another user's or privileged; "
			"run as its owner or as root",
			tid);
	pd_fail("no permission to sample: a security policy forbids perf_event_open (%s); in a "
		"container, add the capability PERFMON",
		strerror(error));
}

/* The kernel gives one error for many causes, so these go by what was asked. */
static void explain(const struct event *event, int error)
{
	const struct perf_event_attr *attr = &event->attr;
	const char *name = event->base_name;

	if (attr->type == PERF_TYPE_BREAKPOINT && error == ENOSPC)
		pd_fail("%s: the processor's few debug registers are all in use; set fewer "
			"breakpoints",
			name);
	if (attr->type == PERF_TYPE_BREAKPOINT && (error == EINVAL || error == EOPNOTSUPP))
		pd_fail("%s: the processor cannot watch that; the length is 1, 2, 4 or 8 and "
			"divides the address, and x86 has rw and w but no r",
			name);
	if (attr->branch_sample_type && (refusal_is_unsupported(error) || error == EINVAL))
		pd_fail("%s: this machine cannot record branches with that event; -b, -j and "
			"--call-graph lbr need a hardware event, on a processor that keeps them",
			name);
	if (attr->precise_ip && (error == EOPNOTSUPP || error == EINVAL))
		pd_fail("%s: this machine cannot sample that event so precisely; :P takes the "
			"most that it can",
			name);
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CGROUP_SWITCHES &&
	    error == ENOENT)
		pd_fail("%s: that event takes Linux 5.13", name);
	if (error == EOVERFLOW)
		pd_fail("%s: call chains of %u frames exceed kernel.perf_event_max_stack (%ld)",
			name, attr->sample_max_stack, machine_setting("perf_event_max_stack", 127));
	if (event->cgroup && (error == EBADF || (error == ENOENT && !event_takes_counter(event))))
		pd_fail("-G: the kernel cannot sample by %s; that takes CONFIG_CGROUP_PERF",
			event->cgroup);
	if (attr->sample_period && (error == EOPNOTSUPP || error == EINVAL) &&
	    event_takes_counter(event) && trial_has_event(attr))
		pd_fail("%s: this machine can count that event, but not sample it like this; try "
			"--stat",
			name);
}

void refusal_of_group(const struct event *members, size_t count, const struct event *misfit)
{
	if (count == 1)
		pd_fail("%s: pinned events leave no counter for it on the PMU; give :D to fewer",
			members->base_name);

	char *why = misfit ? pd_format("%s, its event number %td, does not fit", misfit->base_name,
				       misfit - members + 1)
			   : pd_format("there are not enough free counters%s",
				       machine_setting("nmi_watchdog", 0)
					   ? " (kernel.nmi_watchdog holds one)"
					   : "");

	pd_fail("the PMU cannot schedule the group of %zu events that %s leads: %s; split the "
		"group, and its parts will take turns",
		count, members->base_name, why);
}

void refusal_of_filter(const struct event *event, int error)
{
	pd_misuse("--filter %s: the kernel refuses it (%s); the fields of %s are %s",
		  event->kernel_filter, strerror(error), event->tracepoint,
		  tracefs_fields(event->tracepoint));
}

void refusal_of_event(const struct event *event, const struct target *target, int tid, int error)
{
	const char *name = event->base_name;

	if (refusal_is_permission(error))
		refuse_permission(event, target, tid, error);
	explain(event, error);
	if (refusal_is_unsupported(error))
		pd_fail("%s: this machine cannot %s that event (virtual machines often have no "
			"hardware counters); try -e cpu-clock",
			name, event->attr.sample_id_all ? "sample" : "count");
	switch (error) {
	case ESRCH:
		pd_fail("the processes to sample have already ended");
	case EMFILE:
		pd_fail("out of file descriptors: each event needs one for each of %zu CPUs and "
			"%zu threads, and the limit is %llu; raise ulimit -n, or use -a",
			event->cpus.count, target->threads.count, soft_limit(RLIMIT_NOFILE));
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
