#include "pdrecord/event/trial_open.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int trial_open(const struct perf_event_attr *attr, int tid, int cpu, int group, unsigned flags)
{
	struct perf_event_attr copy = *attr; /* the kernel may write to its size */

	return (int)syscall(SYS_perf_event_open, &copy, tid, cpu, group,
			    (unsigned long)flags | PERF_FLAG_FD_CLOEXEC);
}

bool trial_has_event(const struct perf_event_attr *attr)
{
	struct perf_event_attr trial = { .size = ATTR_SIZE,
					 .type = attr->type,
					 .config = attr->config,
					 .disabled = 1,
					 .exclude_kernel = 1,
					 .exclude_hv = 1 };
	int fd = trial_open(&trial, 0, -1, -1, 0);

	if (fd < 0 && errno != ENOENT) { /* some PMUs cannot leave out the kernel */
		trial.exclude_kernel = trial.exclude_hv = 0;
		fd = trial_open(&trial, 0, -1, -1, 0);
	}
	return fd >= 0 && close(fd) == 0;
}

struct perf_event_attr trial_dummy(void)
{
	return (struct perf_event_attr){ .size = ATTR_SIZE,
					 .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY,
					 .disabled = 1,
					 .exclude_kernel = 1 };
}

static bool has_kernel_in(int tid, int cpu)
{
	struct perf_event_attr trial = trial_dummy();

	trial.exclude_kernel = 0;

	int fd = trial_open(&trial, tid, cpu, -1, 0);

	return fd >= 0 && close(fd) == 0;
}

bool trial_has_kernel(void)
{
	return has_kernel_in(0, -1);
}

bool trial_has_whole_cpu(int cpu)
{
	return has_kernel_in(-1, cpu);
}

int trial_open_swap_guard(int tid)
{
	struct perf_event_attr guard = trial_dummy();

	guard.inherit = 1;
	guard.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	return trial_open(&guard, tid, -1, -1, 0);
}

bool trial_has_swap_guard(void)
{
	int fd = trial_open_swap_guard(0);

	return fd >= 0 && close(fd) == 0;
}

/* A pinned group goes before all others, and reads as empty if it still finds no room. */
static bool run_pinned(const struct event *const *events, size_t count, int tid, int cpu)
{
	int *fds = pd_alloc(count, sizeof(int)), leader = -1;
	size_t opened = 0;
	bool runs = true;
	uint64_t value;

	for (; opened < count; opened++) {
		struct perf_event_attr attr = events[opened]->attr;

		attr.pinned = attr.disabled; /* as only leaders are */
		attr.inherit = attr.inherit_stat = attr.enable_on_exec = 0;
		attr.read_format = 0;
		fds[opened] = trial_open(&attr, tid, cpu, attr.disabled ? -1 : leader, 0);
		if (fds[opened] < 0)
			break;
		leader = attr.disabled ? fds[opened] : leader;
	}
	for (size_t i = 0; opened == count && i < count; i++)
		if (events[i]->attr.disabled)
			ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0);
	for (size_t i = 0; opened == count && i < count; i++)
		runs &= read(fds[i], &value, sizeof(value)) != 0;
	while (opened)
		close(fds[--opened]);
	free(fds);
	return runs;
}

static bool run_on_their_cpu(const struct event *const *events, size_t count)
{
	int cpu = events[0]->cpus.items[0];
	cpu_set_t before, there;

	if (events[0]->cpu_only)
		return run_pinned(events, count, -1, cpu);
	CPU_ZERO(&there);
	CPU_SET((size_t)cpu, &there);

	bool moved = events[0]->one_core_type &&
		     sched_getaffinity(0, sizeof(before), &before) == 0 &&
		     sched_setaffinity(0, sizeof(there), &there) == 0;
	bool fits = run_pinned(events, count, 0, -1);

	if (moved)
		sched_setaffinity(0, sizeof(before), &before);
	return fits;
}

/*
 * The kernel's own check, at the opening, overlooks counters that are pinned, as the NMI
 * watchdog's is, and on arm64 a leader that is disabled.  Such a group opens, and never runs.
 */
bool trial_group_fits(const struct event_list *events, size_t leader)
{
	const struct event *own = &events->items[leader];
	PD_ARRAY(const struct event *) together = { 0 };
	size_t counters = 0, own_counters = 0;

	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->items[i],
				   *head = &events->items[event->leader];

		if (head != own &&
		    (!head->attr.pinned || (own->attr.pinned && head > own) ||
		     head->cpu_only != own->cpu_only || head->cpus.items[0] != own->cpus.items[0]))
			continue;
		*PD_PUSH(together) = event;
		counters += event_takes_counter(event);
		own_counters += head == own && event_takes_counter(event);
	}

	bool fits =
	    !own_counters || counters < 2 || run_on_their_cpu(together.items, together.count);

	free(together.items);
	return fits;
}
