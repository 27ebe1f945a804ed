#include "pdrecord/counter/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/record/timing.h"
#include "pdrecord/counter/attach.h"
#include "pdrecord/counter/fallback.h"
#include "pdrecord/counter/refusal.h"
#include "pdrecord/event/trial_open.h"

enum { GROUP_TRIES = 16 };

struct opener {
	struct counters set;
	struct event_list *events;
	struct target *target;
	const struct options *opt;
	struct fallbacks taken;
	size_t first_of_tasks; /* among the counters */
	size_t denied;	       /* threads of -u or --descendants that we may not sample */
};

struct open_arguments {
	int cpu, tid, group;
};

/*
 * What concerns only the recorder, and depends on what the event has fallen back to.  Of a clock's
 * samples, the remote reader need hear only of those that will be kept (thinner.h).
 */
static struct perf_event_attr attr_to_open(const struct event *event)
{
	struct perf_event_attr attr = event->attr;
	bool is_clock = pd_is_clock(&attr);

	if (event->is_read)
		attr.wakeup_events = is_clock && event->thinning ? (uint32_t)event->thinning : 1;
	attr.exclude_idle |= is_clock && event->on_whole_cpus;
	return attr;
}

/* A descriptor, or minus errno.  Under :P, the first to open finds the precision for all. */
static int open_descriptor(struct event *event, const void *arguments)
{
	const struct open_arguments *at = arguments;
	bool seeks = event->precise_max && !event->ids.count;
	int cgroup = event->cgroup ? open(event->cgroup, O_RDONLY | O_CLOEXEC) : -1, fd;

	if (event->cgroup && cgroup < 0)
		pd_fail_errno("-G: cannot open %s", event->cgroup);
	if (seeks)
		event->attr.precise_ip = 3;
	for (;; event->attr.precise_ip--) {
		struct perf_event_attr attr = attr_to_open(event);

		fd = cgroup < 0
			 ? trial_open(&attr, at->tid, at->cpu, at->group, 0)
			 : trial_open(&attr, cgroup, at->cpu, at->group, PERF_FLAG_PID_CGROUP);
		if (fd >= 0 || !seeks || !event->attr.precise_ip)
			break;
	}
	fd = fd < 0 ? -errno : fd;
	if (cgroup >= 0)
		close(cgroup);
	return fd;
}

static void add_counter(struct opener *o, struct event *event, int fd, int cpu, int tid)
{
	struct counter counter = { .fd = fd, .cpu = cpu, .tid = tid, .event = event };

	if (ioctl(fd, PERF_EVENT_IOC_ID, &counter.id) != 0)
		pd_fail_errno("%s: cannot get the event's id", event->base_name);
	if (event->kernel_filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->kernel_filter) != 0)
		refusal_of_filter(event, errno);
	prefilter_attach(&o->set.prefilters.items[event - o->events->items], event, fd);
	if (o->opt->thread_counts && tid > 0)
		counter.pid = target_process_of(tid);
	*PD_PUSH(event->ids) = counter.id;
	*PD_PUSH(o->set.all) = counter;
}

static void close_from(struct counters *set, size_t first)
{
	while (set->all.count > first) {
		const struct counter *last = &set->all.items[--set->all.count];

		close(last->fd);
		last->event->ids.count--;
	}
}

/* All or none.  Gives 0, or an errno and the event that was refused. */
static int try_group(struct opener *o, size_t leader, int cpu, int tid, struct event **refused)
{
	size_t first = o->set.all.count, end = event_list_group_end(o->events, leader);
	struct open_arguments at = { cpu, tid, -1 };

	for (size_t i = leader; i < end; i++) {
		struct event *event = &o->events->items[i];
		/* All descriptors share one attr, so only the first may change it. */
		int fd = event->ids.count ? open_descriptor(event, &at)
					  : fallback_open(event, open_descriptor, &at, &o->taken);

		if (fd < 0) {
			close_from(&o->set, first);
			*refused = event;
			return -fd;
		}
		add_counter(o, event, fd, cpu, tid);
		at.group = i == leader ? fd : at.group;
	}
	return 0;
}

static _Noreturn void refuse(struct opener *o, size_t leader, struct event *event, int cpu, int tid,
			     int error)
{
	const struct event *members = &o->events->items[leader];

	counters_close(&o->set); /* exiting may need a descriptor */
	if (event != members && (error == EINVAL || error == ENOSPC) &&
	    open_descriptor(event, &(struct open_arguments){ cpu, tid, -1 }) >= 0)
		refusal_of_group(members, event_list_group_end(o->events, leader) - leader, event);
	refusal_of_event(event, o->target, tid, error);
}

/* False if the thread has ended, or is one of many and closed to us. */
static bool open_group(struct opener *o, size_t leader, int cpu, int tid)
{
	struct event *refused = NULL;
	int error, tries = 0;

	/* A thread that clones just then takes the leader along, and the members cannot join it. */
	do
		error = try_group(o, leader, cpu, tid, &refused);
	while (error == EINVAL && refused != &o->events->items[leader] &&
	       o->target->kind == TARGET_PROCESSES && ++tries < GROUP_TRIES);

	bool denied = error == EACCES && (o->target->by_user || o->target->descends);

	if (error && error != ESRCH && !denied)
		refuse(o, leader, refused, cpu, tid, error);
	o->denied += denied;
	return !error;
}

/*
 * If a child inherits all its parent's events, the kernel may swap the two sets at a switch, and
 * the child then ends with no READ record.  One event that is not inherited prevents that.
 */
static void anchor(struct opener *o, const struct event *leader, int tid)
{
	struct perf_event_attr attr = leader->attr;

	if (!event_takes_counter(leader)) /* before Linux 6.2, each of the two kinds has its set */
		attr = trial_dummy();
	attr.inherit = attr.enable_on_exec = 0;

	int fd = trial_open(&attr, tid, leader->cpus.items[0], -1, 0);

	if (fd >= 0)
		*PD_PUSH(o->set.anchors) = fd;
}

static void open_on_cpus(struct opener *o, size_t leader, int tid)
{
	const struct event *leading = &o->events->items[leader];
	const struct id_set *cpus = &leading->cpus;

	/* No ring ties a count to a CPU. */
	if (o->opt->stat && tid != -1 && !o->opt->cpus && leading->role != ROLE_TRACKER) {
		open_group(o, leader, -1, tid);
		return;
	}
	for (size_t c = 0; c < cpus->count; c++)
		if (!open_group(o, leader, cpus->items[c], tid))
			break;
	if (leading->attr.inherit_stat && leading->attr.inherit && tid != -1)
		anchor(o, leading, tid);
}

static void open_on_thread(struct opener *o, int tid)
{
	int guard =
	    tid != -1 && event_list_inherits_probes(o->events) ? trial_open_swap_guard(tid) : -1;

	if (guard >= 0)
		*PD_PUSH(o->set.anchors) = guard;
	for (size_t i = 0; i < o->events->count; i = event_list_group_end(o->events, i))
		if (event_follows_tasks(&o->events->items[i]))
			open_on_cpus(o, i, tid);
}

/*
 * Enable at once: a thread that is cloned while an event is being enabled inherits it disabled,
 * and only now would we notice.  Samples go nowhere until the rings are there.
 */
static void open_for_attach(void *opener, int tid)
{
	struct opener *o = opener;
	size_t first = o->set.all.count;

	open_on_thread(o, tid);
	for (size_t i = first; i < o->set.all.count; i++) {
		const struct counter *c = &o->set.all.items[i];

		if (c->event->attr.disabled && (!o->opt->delay || c->event->role == ROLE_TRACKER))
			ioctl(c->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

static void close_for_attach(void *opener)
{
	struct opener *o = opener;

	close_from(&o->set, o->first_of_tasks);
}

static void open_on_target(struct opener *o)
{
	struct attacher attacher = { open_for_attach, close_for_attach, o };
	bool any = false;

	for (size_t i = 0; i < o->events->count; i++) {
		any |= event_follows_tasks(&o->events->items[i]);
		if (o->events->items[i].on_whole_cpus) /* none of these is in a group */
			open_on_cpus(o, i, -1);
	}
	o->first_of_tasks = o->set.all.count;
	if (any && o->target->kind == TARGET_PROCESSES) {
		o->set.duplicates = attach(&attacher, o->target, o->opt);
		return;
	}
	for (size_t t = 0; t < o->target->threads.count; t++)
		open_on_thread(o, o->target->threads.items[t]);
}

static void check_groups(struct opener *o)
{
	for (size_t i = 0, end; i < o->events->count; i = end) {
		const struct event *members = &o->events->items[i];

		end = event_list_group_end(o->events, i);
		if (!members->ids.count)
			refusal_of_event(members, o->target, -1, o->denied ? EACCES : ESRCH);
		if (members->role != ROLE_MADE_UP && !trial_group_fits(o->events, i))
			refusal_of_group(members, end - i, NULL);
	}
}

static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

struct counters counters_open(struct event_list *events, struct target *target,
			      const struct options *opt, bool again)
{
	struct opener o = { .events = events, .target = target, .opt = opt };

	for (size_t i = 0; i < events->count; i++)
		*PD_PUSH(o.set.prefilters) = (struct prefilter){ 0 };
	raise_descriptor_limit();
	open_on_target(&o);
	for (size_t i = 0; !opt->stat && i < o.set.all.count; i++)
		if (!o.set.all.items[i].event->is_read) /* those would wake us for every sample */
			*PD_PUSH(o.set.live) =
			    (struct pollfd){ .fd = o.set.all.items[i].fd, .events = POLLIN };
	for (size_t i = 0; i < events->count; i = event_list_group_end(events, i))
		if (events->items[i].cpu_only)
			open_on_cpus(&o, i, -1);
	check_groups(&o);
	if (!again)
		fallbacks_report(&o.taken, events, opt);
	if (!again && target->kind != TARGET_CPUS && event_list_inherits_probes(events) &&
	    !trial_has_swap_guard())
		pd_warn(
		    "before Linux 6.12, a descendant that starts threads or processes may lose its "
		    "probes; add -a, or -i if there are none");
	if (o.denied)
		pd_warn("no permission for some of the processes, which are left out");
	return o.set;
}

void counters_enable(const struct counters *set, bool tracker)
{
	for (size_t i = 0; i < set->all.count; i++) {
		const struct counter *c = &set->all.items[i];

		if ((c->event->role == ROLE_TRACKER) == tracker && c->event->attr.disabled &&
		    !c->event->is_disabled && !c->event->attr.enable_on_exec &&
		    ioctl(c->fd, PERF_EVENT_IOC_ENABLE, 0) != 0)
			pd_fail_errno("%s: cannot start the event", c->event->base_name);
	}
}

void counters_disable(const struct counters *set)
{
	for (size_t i = 0; i < set->all.count; i++)
		if (set->all.items[i].event->attr.disabled)
			ioctl(set->all.items[i].fd, PERF_EVENT_IOC_DISABLE, 0);
}

void counters_switch(const struct counters *set, const struct event *event)
{
	bool off = event->is_disabled || event->is_duty_cycled_off;

	for (size_t i = 0; event->attr.disabled && i < set->all.count; i++)
		if (set->all.items[i].event == event)
			ioctl(set->all.items[i].fd,
			      off ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

void counters_set_period(const struct counters *set, const struct event *event, int cpu,
			 uint64_t period)
{
	for (size_t i = 0; i < set->all.count; i++)
		if (set->all.items[i].event == event && set->all.items[i].cpu == cpu)
			ioctl(set->all.items[i].fd, PERF_EVENT_IOC_PERIOD, &period);
}

void counters_wait(struct counters *set, int other, uint64_t nanoseconds, const sigset_t *mask)
{
	struct timespec limit = { (time_t)(nanoseconds / PD_SECOND),
				  (long)(nanoseconds % PD_SECOND) };
	size_t kept = 0;

	*PD_PUSH(set->live) = (struct pollfd){ .fd = other, .events = POLLIN };
	if (ppoll(set->live.items, set->live.count--, &limit, mask) < 0) {
		if (errno != EINTR)
			pd_fail_errno("cannot wait for samples");
		return;
	}
	for (size_t i = 0; i < set->live.count; i++)
		if (!(set->live.items[i].revents & (POLLHUP | POLLERR)))
			set->live.items[kept++] = set->live.items[i];
	set->live.count = kept;
}

bool counter_read(const struct counter *counter, struct counter_value *reading)
{
	uint64_t format = counter->event->attr.read_format;
	unsigned char bytes[16384]; /* the kernel's limit for a group */
	ssize_t size = read(counter->fd, bytes, sizeof(bytes));
	struct pd_cursor c = pd_cursor_of(bytes, size > 0 ? (size_t)size : 0);
	struct pd_counts counts;

	*reading = (struct counter_value){ 0 };
	if (!pd_parse_counts(&c, format, &counts))
		return size != 0;
	for (uint64_t n = 0; n < counts.values.count; n++) {
		const unsigned char *item = counts.values.data + n * counts.stride;

		if (counts.id && pd_load64(item + counts.id) != counter->id)
			continue;
		*reading = (struct counter_value){ pd_load64(item), counts.enabled, counts.running,
						   format & PD_FORMAT_LOST
						       ? pd_load64(item + counts.stride - 8)
						       : 0 };
	}
	return true;
}

bool counters_kept_place(const struct counters *set)
{
	struct counter_value reading;

	for (size_t i = 0; i < set->all.count; i++) {
		const struct counter *c = &set->all.items[i];

		if (c->event->attr.pinned && !counter_read(c, &reading)) {
			pd_error("%s: the PMU had no counter left to pin it to, so it stopped "
				 "counting; pin fewer events",
				 c->event->base_name);
			return false;
		}
	}
	return true;
}

void counters_close(struct counters *set)
{
	for (size_t i = 0; i < set->all.count; i++)
		close(set->all.items[i].fd);
	for (size_t i = 0; i < set->anchors.count; i++)
		close(set->anchors.items[i]);
	for (size_t i = 0; i < set->prefilters.count; i++)
		prefilter_close(&set->prefilters.items[i]);
	free(set->prefilters.items);
	free(set->anchors.items);
	free(set->all.items);
	free(set->live.items);
}

void counters_take_back(struct counters *set)
{
	close_from(set, 0);
	counters_close(set);
}
