/*
 * Finding which new threads have inherited our events.  The kernel does not say which new threads
 * have inherited our events.  So a dummy event that logs context switches is opened on each thread,
 * after all the others.  A thread that appears in this log has inherited the dummy, and therefore
 * the rest.  If the log fails, we only know less.
 */
#include "pdrecord/counter/attach.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "pdrecord/counter/ring.h"
#include "pdrecord/event/trial_open.h"

enum { RING_BYTES = 256 << 10 };

struct cpu_ring {
	int fd; /* an idle event of our own, which has the CPU's ring */
	struct ring ring;
};

struct switch_log {
	const struct id_set *cpus;
	struct cpu_ring *posts;
	PD_ARRAY(int) fds;
	struct id_set seen;
};

static int open_dummy(struct switch_log *w, int tid, int cpu)
{
	struct perf_event_attr attr = { .size = ATTR_SIZE,
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TID,
					.sample_id_all = 1,
					.exclude_kernel = 1,
					.inherit = tid != 0,
					.context_switch = tid != 0 };
	int fd = trial_open(&attr, tid, cpu, -1, 0);

	if (fd >= 0)
		*PD_PUSH(w->fds) = fd;
	return fd;
}

struct switch_log *switch_log_new(const struct id_set *cpus)
{
	struct switch_log *w = pd_alloc(1, sizeof(*w));

	w->cpus = cpus;
	w->posts = pd_alloc(cpus->count, sizeof(struct cpu_ring));
	for (size_t i = 0; i < cpus->count; i++) {
		w->posts[i].fd = open_dummy(w, 0, cpus->items[i]);
		ring_map(&w->posts[i].ring, w->posts[i].fd, RING_BYTES);
	}
	return w;
}

void switch_log_add(struct switch_log *w, int tid)
{
	for (size_t i = 0; i < w->cpus->count; i++) {
		int fd = w->posts[i].ring.control ? open_dummy(w, tid, w->cpus->items[i]) : -1;

		if (fd >= 0)
			ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, w->posts[i].fd);
	}
}

static void note_switch(void *seen, const struct pd_record *rec)
{
	if (rec->type == PERF_RECORD_SWITCH) /* its trailer ends in the tid */
		id_set_add(seen, (int)pd_load32(rec->data + rec->size - sizeof(uint32_t)));
}

bool switch_log_has_thread(struct switch_log *w, int tid)
{
	for (size_t i = 0; i < w->cpus->count; i++)
		if (w->posts[i].ring.control)
			ring_read(&w->posts[i].ring, note_switch, &w->seen);
	return id_set_has(&w->seen, tid);
}

void switch_log_free(struct switch_log *w)
{
	for (size_t i = 0; i < w->cpus->count; i++)
		ring_unmap(&w->posts[i].ring);
	for (size_t i = 0; i < w->fds.count; i++)
		close(w->fds.items[i]);
	free(w->fds.items);
	free(w->seen.items);
	free(w->posts);
	free(w);
}
