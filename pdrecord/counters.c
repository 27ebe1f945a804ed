#include "pdrecord/counters.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/message.h"
#include "pdrecord/machine.h"
#include "pdrecord/refusal.h"

enum { RING_BYTES_DEFAULT = 512 << 10 }; /* what perf_event_mlock_kb allows by default */

/* What had to be given up, so that each is said once. */
struct fallbacks {
	bool user_only, clock;
};

/* Change a refused event to the next best thing.  False if there is none. */
static bool fall_back(struct event *event, int error, struct fallbacks *taken)
{
	struct perf_event_attr *attr = &event->attr;

	if (refusal_is_permission(error) && !event->modes_given && !attr->exclude_kernel) {
		attr->exclude_kernel = attr->exclude_hv = 1;
		taken->user_only = true;
	} else if (error == EINVAL && (attr->read_format & FORMAT_LOST)) { /* before Linux 6.0 */
		attr->read_format &= ~(uint64_t)FORMAT_LOST;
	} else if (error == EINVAL && attr->build_id) { /* before Linux 5.12 */
		attr->build_id = 0;
	} else if (error == EINVAL && attr->exclude_guest) { /* some PMUs cannot tell */
		attr->exclude_guest = 0;
	} else if (refusal_is_unsupported(error) && attr->type == PERF_TYPE_HARDWARE &&
		   attr->config == PERF_COUNT_HW_CPU_CYCLES) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_CPU_CLOCK;
		free(event->base_name);
		event->base_name = pd_strdup("cpu-clock");
		taken->clock = true;
	} else {
		return false;
	}
	return true;
}

static int find_counter(const struct counters *set, const struct event *event, int cpu, int tid)
{
	for (size_t i = set->all.count; i--;) {
		const struct counter *counter = &set->all.items[i];

		if (counter->event == event && counter->cpu == cpu && counter->tid == tid)
			return counter->fd;
	}
	return -1;
}

/* Gives 0 or an errno. */
static int open_counter(struct counters *set, struct event *event, const struct event *leader,
			int cpu, int tid)
{
	int group = leader == event ? -1 : find_counter(set, leader, cpu, tid);
	int fd =
	    (int)syscall(SYS_perf_event_open, &event->attr, tid, cpu, group, PERF_FLAG_FD_CLOEXEC);
	uint64_t id = 0;

	if (fd < 0)
		return errno;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
		pd_fail_errno("%s: cannot get the event's id", event->base_name);
	*PD_PUSH(event->ids) = id;
	*PD_PUSH(set->all) = (struct counter){ .fd = fd, .cpu = cpu, .tid = tid, .event = event };
	*PD_PUSH(set->live) = (struct pollfd){ .fd = fd, .events = POLLIN };
	return 0;
}

static void open_event(struct counters *set, struct event *event, const struct event *leader,
		       const struct target *target, struct fallbacks *taken)
{
	for (size_t c = 0; c < event->cpus->count; c++) {
		for (size_t t = 0; t < target->threads.count; t++) {
			int cpu = event->cpus->items[c], tid = target->threads.items[t], error;

			/* All descriptors share one attr, so only the first may change it. */
			do
				error = open_counter(set, event, leader, cpu, tid);
			while (error && !event->ids.count && fall_back(event, error, taken));
			if (error && error != ESRCH) { /* a thread may end at any time */
				counters_close(set);   /* exiting may need a descriptor */
				refusal_of_event(event, target, tid, error);
			}
		}
	}
	if (!event->ids.count)
		refusal_of_event(event, target, -1, ESRCH);
}

static const struct cpu_ring *find_ring(const struct counters *set, int cpu)
{
	for (size_t i = 0; i < set->rings.count; i++)
		if (set->rings.items[i].cpu == cpu)
			return &set->rings.items[i];
	return NULL;
}

static void unmap_rings(struct counters *set)
{
	for (size_t i = 0; i < set->rings.count; i++) {
		struct ring *ring = &set->rings.items[i].ring;

		if (ring->control)
			munmap(ring->control, (size_t)getpagesize() + ring->size);
		ring->control = NULL;
	}
}

/* All or none.  Gives 0 or an errno. */
static int map_rings(struct counters *set, size_t bytes)
{
	size_t page = (size_t)getpagesize();

	for (size_t i = 0; i < set->rings.count; i++) {
		struct cpu_ring *owner = &set->rings.items[i];
		void *base =
		    mmap(NULL, page + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, owner->fd, 0);

		if (base == MAP_FAILED) {
			int error = errno;

			unmap_rings(set);
			return error;
		}
		owner->ring = (struct ring){ base, (unsigned char *)base + page, bytes };
	}
	return 0;
}

static void make_rings(struct counters *set, size_t pages)
{
	size_t page = (size_t)getpagesize(), bytes = pages ? pages * page : RING_BYTES_DEFAULT;

	for (size_t i = 0; i < set->all.count; i++) {
		const struct counter *c = &set->all.items[i];

		if (!find_ring(set, c->cpu))
			*PD_PUSH(set->rings) = (struct cpu_ring){ .cpu = c->cpu, .fd = c->fd };
	}
	for (int error; (error = map_rings(set, bytes)); bytes /= 2)
		if (pages || bytes <= page || (error != EPERM && error != ENOMEM))
			refusal_of_rings(set->rings.count, bytes, error);
	for (size_t i = 0; i < set->all.count; i++) {
		const struct counter *c = &set->all.items[i];
		const struct cpu_ring *owner = find_ring(set, c->cpu);

		if (owner && owner->fd != c->fd &&
		    ioctl(c->fd, PERF_EVENT_IOC_SET_OUTPUT, owner->fd) != 0)
			pd_fail_errno("%s: cannot share the buffer of CPU %d", c->event->base_name,
				      c->cpu);
	}
	pd_note("%zu descriptors, %zu buffers of %zu KB", set->all.count, set->rings.count,
		bytes / 1024);
}

static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

struct counters counters_open(struct event_list *events, const struct target *target,
			      size_t ring_pages)
{
	struct counters set = { 0 };
	struct fallbacks taken = { 0 };

	raise_descriptor_limit();
	for (size_t i = 0; i < events->count; i++) {
		struct event *event = &events->items[i];

		open_event(&set, event, &events->items[event->leader], target, &taken);
	}
	make_rings(&set, ring_pages);
	if (taken.clock)
		pd_warn("this machine cannot sample cycles; using cpu-clock instead");
	if (taken.user_only)
		pd_warn("sampling user code only, as kernel.perf_event_paranoid is %ld; to see the "
			"kernel too, set it to 1 or run as root",
			machine_setting("perf_event_paranoid", 2));
	return set;
}

void counters_enable(const struct counters *set)
{
	for (size_t i = 0; i < set->all.count; i++) {
		const struct counter *c = &set->all.items[i];

		if (c->event->attr.disabled && !c->event->attr.enable_on_exec &&
		    ioctl(c->fd, PERF_EVENT_IOC_ENABLE, 0) != 0)
			pd_fail_errno("%s: cannot start sampling", c->event->base_name);
	}
}

void counters_disable(const struct counters *set)
{
	for (size_t i = 0; i < set->all.count; i++)
		ioctl(set->all.items[i].fd, PERF_EVENT_IOC_DISABLE, 0);
}

void counters_wait(struct counters *set, int milliseconds, const sigset_t *mask)
{
	struct timespec limit = { milliseconds / 1000, milliseconds % 1000 * 1000000L };
	size_t kept = 0;

	if (ppoll(set->live.items, set->live.count, &limit, mask) < 0) {
		if (errno != EINTR)
			pd_fail_errno("cannot wait for samples");
		return;
	}
	for (size_t i = 0; i < set->live.count; i++)
		if (!(set->live.items[i].revents & (POLLHUP | POLLERR)))
			set->live.items[kept++] = set->live.items[i];
	set->live.count = kept;
}

uint64_t counters_lost(const struct counters *set)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < set->all.count; i++) {
		const struct counter *c = &set->all.items[i];
		struct {
			uint64_t value, id, lost;
		} counts;

		if (c->event->attr.read_format == (PERF_FORMAT_ID | FORMAT_LOST) &&
		    read(c->fd, &counts, sizeof(counts)) == sizeof(counts))
			lost += counts.lost;
	}
	return lost;
}

void counters_close(struct counters *set)
{
	unmap_rings(set);
	for (size_t i = 0; i < set->all.count; i++)
		close(set->all.items[i].fd);
	free(set->all.items);
	free(set->rings.items);
	free(set->live.items);
}
