/*
 * The step of --wakers.  It makes a sample of the event "waker" from each wakeup of a recorded
 * thread, which is then held with the wait.  A wakeup is sampled in the waker, who may be anyone,
 * so there are two events: one on the recorded threads, with their stacks, and one on all.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/encode.h"
#include "common/record/timing.h"
#include "pdrecord/event/setup.h"
#include "pdrecord/remote_reader/readings.h"
#include "pdrecord/stack/stack.h"
#include "pdrecord/system/tracefs.h"
#include "pdrecord/wait/interrupts.h"
#include "pdrecord/wait/wait.h"

struct wakers {
	const struct event *made_up;
	bool has_two_events;
	size_t woken_at, flags_at; /* in the raw data */
	struct interrupts interrupts;
	uint64_t lost;
};

static const char *comm_of(struct task *task)
{
	if (!*task->comm)
		memcpy(task->comm, proc_stat_of(task->process->pid, task->tid).comm, COMM_SIZE);
	return task->comm;
}

/* A waker may be gone by the time that its wakeup is seen, so the names are read beforehand. */
static void *open_step(struct capture *c)
{
	struct id_set running = { 0 };

	if (!c->opt->wakers)
		return NULL;

	struct wakers *w = pd_alloc(1, sizeof(*w));

	w->made_up = event_list_made_up(c->events, PD_WAKER_ID);
	w->has_two_events = event_list_find(c->events, ROLE_ALL_WAKEUPS);
	w->woken_at = tracefs_offset(WAKING_TRACEPOINT, "pid");
	w->flags_at = tracefs_offset(WAKING_TRACEPOINT, "common_flags");
	interrupts_load(&w->interrupts);
	if (w->has_two_events)
		id_set_add_folder(&running, "/proc");
	for (size_t i = 0; i < running.count; i++)
		comm_of(tasks_get(&c->tasks, running.items[i], running.items[i]));
	free(running.items);
	return w;
}

void wait_put_wakeup(struct capture *c, struct wait *wait)
{
	if (batch_has_room(&c->batch))
		pd_put(&c->batch.records, wait->wakeup.data, wait->wakeup.size);
	wait->wakeup.size = 0;
}

/* The stream has the names of the threads that are recorded, so only the others bring theirs. */
static void hold(struct capture *c, const struct wakers *w, struct item *item, struct wait *woken)
{
	struct pd_sample s = item->fields;

	/* This leaves of the chain only the interrupt's own frames. */
	const char *name = interrupts_name(&w->interrupts, s.raw.data[w->flags_at], &s.callchain);

	woken->wakeup.size = 0;
	woken->woken = s.time;
	if (name) {
		s.pid = s.tid = 0;
		s.user_regs = (struct pd_regs){ 0 };
		s.stack.count = 0;
	} else {
		name =
		    item->event->role == ROLE_ALL_WAKEUPS && item->task ? comm_of(item->task) : "";
		s.stack.count = dump_useful_size(&item->event->attr, &s);
		if (item->reading)
			readings_put(c, item->task, item->reading, s.time, &woken->wakeup);
	}
	s.id = PD_WAKER_ID;
	s.addr = (uint64_t)woken->task->tid;
	s.raw = (struct pd_items){ (const unsigned char *)name, strlen(name) + 1 };
	pd_put_sample(&woken->wakeup, &w->made_up->attr, PERF_RECORD_MISC_KERNEL, &s);
}

/* A kernel may give the sample to the woken thread's own events too, whoever the waker is. */
static bool take_sample(struct capture *c, void *state, struct item *item)
{
	const struct wakers *w = state;
	const struct pd_items *raw = &item->fields.raw;
	bool is_recorded = item->task && item->task->wait;

	if (!item->event->is_hidden)
		return true;
	if (raw->count < w->woken_at + sizeof(int32_t) ||
	    (w->has_two_events && is_recorded != (item->event->role == ROLE_OWN_WAKEUPS)))
		return false;

	struct task *task = tasks_find(&c->tasks, (int32_t)pd_load32(raw->data + w->woken_at));
	struct wait *woken = task ? task->wait : NULL;

	if (!woken || (woken->since && woken->is_preempted))
		return false;
	hold(c, w, item, woken);
	if (woken->since && !woken->pending) /* the wait has proved long already */
		wait_put_wakeup(c, woken);
	return false;
}

static bool take_other(struct capture *c, void *state, struct item *item)
{
	(void)c;
	if (item->event->is_hidden && item->rec.type == PERF_RECORD_LOST)
		((struct wakers *)state)->lost += pd_lost_count(&item->rec);
	return !item->event->is_hidden;
}

static void close_step(struct capture *c, void *state)
{
	struct wakers *w = state;

	(void)c;
	if (w->lost)
		pd_warn("--wakers: lost %" PRIu64 " wakeups, so some waits have no waker; raise -m",
			w->lost);
	free(w);
}

const struct step wakers_step = { open_step, take_sample, take_other, .close = close_step };
