/*
 * The step of --off-cpu.  The switch records pass on, and pdinject makes waits of them; this only
 * chooses the stacks.  A sample that is taken as a thread leaves is held until the wait has proved
 * long, or has ended and is kept by chance.  It is then written with a time within the wait.  A
 * thread that was not sampled, or whose sample does not say enough, is read while it waits.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "common/record/timing.h"
#include "pdrecord/remote_reader/readings.h"
#include "pdrecord/stack/stack.h"
#include "pdrecord/system/scheduler.h"
#include "pdrecord/wait/wait.h"

/* Reading takes a quarter of our time, but threads that wake together are read in a burst. */
enum { READING_SHARE = 4, READING_DEBT_MAX = 200 * PD_MILLISECOND };

/* While a runtime's threads wait to be read, passes come this often, and read for this long. */
enum { QUICK_PASS = 500 * PD_MICROSECOND };

struct waits {
	PD_ARRAY(struct wait *) pending; /* the open waits whose stacks are undecided */
	PD_ARRAY(struct wait *) unread;	 /* some of those, during a pass */
	bool has_kernel_samples, has_begun;
	uint64_t began;		/* while some threads were found asleep; else 0 */
	uint64_t listed;	/* when the search for those had ended */
	uint64_t hurries_until; /* passes are quick */
	uint64_t uncounted[2];	/* nanoseconds of short waits: those that were not read, and were */
	struct rate_limit stacks, reading;
	struct blocked_reader blocked;
	struct pd_buffer record;
};

static void *open_step(struct capture *c)
{
	struct waits *w = c->opt->off_cpu ? pd_alloc(1, sizeof(*w)) : NULL;

	if (w) {
		w->has_kernel_samples = event_list_find(c->events, ROLE_SWITCH_SAMPLES);
		/* On a busy CPU, the scheduler would otherwise choose which waits are read. */
		if (c->opt->runtimes)
			scheduler_ask_priority();
		scheduler_ask_slice(SHORTEST_SLICE);
	}
	return w;
}

static struct wait *wait_of(struct task *task)
{
	if (!task->wait) {
		task->wait = pd_alloc(1, sizeof(*task->wait));
		task->wait->task = task;
	}
	return task->wait;
}

static void drop_reading(struct wait *wait)
{
	reading_free(wait->reading);
	wait->reading = NULL;
	wait->read_until = 0;
	wait->is_read = false;
}

/* Drop the wait's stack.  A thread may sleep for long, so the memory is freed too. */
static void settle(struct waits *w, struct wait *wait)
{
	if (wait->pending) {
		struct wait *last = w->pending.items[--w->pending.count];

		w->pending.items[wait->pending - 1] = last;
		last->pending = wait->pending;
		wait->pending = 0;
	}
	drop_reading(wait);
	free(wait->sample.data);
	wait->sample = (struct pd_buffer){ 0 };
}

static void forget(struct capture *c, void *state, struct task *task)
{
	(void)c;
	if (!task->wait)
		return;
	settle(state, task->wait);
	free(task->wait->wakeup.data);
	free(task->wait);
	task->wait = NULL;
}

/* Short waits are many and weigh little, so among the readings they count by their time. */
static void count_reading(struct capture *c, struct waits *w, const struct wait *wait,
			  uint64_t time)
{
	uint64_t *uncounted = &w->uncounted[wait->is_read];

	*uncounted += MIN(time - wait->since, PD_LONG_WAIT);
	if (*uncounted < PD_LONG_WAIT)
		return;
	*uncounted -= PD_LONG_WAIT;
	readings_count(c, wait->task, wait->reading, wait->is_read ? 0 : PD_LOSS_MOVED);
}

/* Gives its size. */
static size_t put_stack(struct capture *c, struct waits *w, struct wait *wait, uint64_t time)
{
	size_t before = c->batch.records.size;
	struct pd_record rec = pd_record_at(wait->sample.data);
	const struct pd_event *layout = capture_layout(c, wait->event);
	struct pd_sample sample;

	pd_parse_sample(layout, &rec, &sample);
	sample.time = time;
	if (c->readings && wait->is_read)
		readings_put(c, wait->task, wait->reading, time, &c->batch.records);
	if (c->readings && (wait->is_read || wait->task->process->runtime ||
			    readings_want_deep_stack(c, &wait->event->attr, &sample)))
		count_reading(c, w, wait, time);
	batch_add_sample(&c->batch, layout, &rec, &sample);
	return c->batch.records.size - before;
}

/* For a switch that the kernel did not report. */
static void put_switch(struct capture *c, struct waits *w, const struct task *task, uint64_t time,
		       uint16_t misc)
{
	const struct event *event = c->events->items;

	while (!event->attr.context_switch)
		event++;
	w->record.size = 0;
	pd_record_begin(&w->record, PERF_RECORD_SWITCH, misc);
	pd_put_trailer(&w->record, capture_layout(c, event),
		       &(struct pd_sample){ .pid = task->process->pid,
					    .tid = task->tid,
					    .time = time,
					    .id = event->ids.items[0] });

	struct pd_record rec = pd_record_end(&w->record, 0);

	batch_add_other(&c->batch, &rec);
}

static void begin_wait(struct waits *w, struct wait *wait, uint64_t time, bool is_preempted)
{
	if (wait->since) /* the record of its return was lost */
		settle(w, wait);
	if (is_preempted || wait->woken + PD_EARLY_WAKEUP < time)
		wait->wakeup.size = 0;
	wait->since = time;
	wait->is_preempted = is_preempted;
	wait->runnable_at = 0;
	wait->was_found_asleep = false;
	*PD_PUSH(w->pending) = wait;
	wait->pending = w->pending.count;
}

static void begin_early_wait(struct capture *c, struct waits *w, struct wait *wait)
{
	put_switch(c, w, wait->task, w->began, PERF_RECORD_MISC_SWITCH_OUT);
	begin_wait(w, wait, w->began, false);
}

static bool lacks_frames(const struct wait *wait)
{
	return wait->task->process->runtime && !wait->is_read;
}

/*
 * A wait that lacks its runtime's frames is better shown by those like it that have them.  Unless
 * it is too short to be read, there soon are some, as a thread that has none is read first.
 */
static void decide(struct capture *c, struct waits *w, struct wait *wait, uint64_t end)
{
	uint64_t length = end - wait->since;
	uint64_t class = UINT64_C(1) << pd_wait_class(length, wait->is_preempted) % 64;
	bool is_long = length >= PD_LONG_WAIT;
	bool is_whole = wait->sample.size && !lacks_frames(wait);
	bool is_fit =
	    is_whole || (wait->sample.size && length < QUICK_PASS && !(wait->served & class));
	bool is_kept = !wait->pending ||
		       (is_fit && (is_long || stack_rate_limit_keeps(&w->stacks, end, length,
								     !(wait->kept & class))));

	if (is_kept && wait->pending) {
		size_t size = put_stack(c, w, wait, end - 1);

		if (!is_long)
			stack_rate_limit_spend(&w->stacks, end, size + wait->wakeup.size);
	}
	if (is_kept || is_long)
		wait_put_wakeup(c, wait);
	wait->kept |= is_kept ? class : 0;
	wait->served |= is_kept && (is_whole || !wait->pending) ? class : 0;
	wait->unserved = (wait->unserved | (length >= QUICK_PASS ? class : 0)) & ~wait->served;
	if (wait->unserved && wait->task->process->runtime)
		w->hurries_until = pd_clock_now() + PD_SECOND;
}

static void end_wait(struct capture *c, struct waits *w, struct wait *wait, uint64_t time)
{
	uint64_t reader_left = wait->task->reader_left;

	if (wait->was_found_asleep && time > w->began)
		begin_early_wait(c, w, wait);
	if (wait->read_until >= time) { /* it came back while it was being read */
		wait->sample.size = wait->event->role == ROLE_MADE_UP ? 0 : wait->sample.size;
		drop_reading(wait);
	}

	bool was_reader = wait->is_preempted && reader_left >= wait->since &&
			  time < reader_left + PD_READER_SLACK;

	if (wait->since && time > wait->since && !was_reader)
		decide(c, w, wait, time);
	settle(w, wait);
	wait->since = wait->wakeup.size = 0;
	wait->was_found_asleep = false;
}

static bool take_sample(struct capture *c, void *state, struct item *item)
{
	(void)c;
	if (item->event->role != ROLE_SWITCH_SAMPLES)
		return true;
	if (item->task && !item->task->has_exited) {
		struct wait *wait = wait_of(item->task);

		settle(state, wait);
		wait->since = 0;
		wait->event = item->event;
		dump_put_trimmed(&wait->sample, &item->event->attr, &item->rec, &item->fields);
	}
	return false;
}

/* A thread may have run and left again unseen, so nothing that is held can be trusted. */
static void take_loss(struct waits *w)
{
	for (size_t i = 0; i < w->pending.count; i++) {
		drop_reading(w->pending.items[i]);
		w->pending.items[i]->sample.size = 0;
	}
}

static void take_switch_in(struct capture *c, struct waits *w, struct item *item)
{
	struct wait *wait = wait_of(item->task);

	if (wait->since && wait->runnable_at && wait->runnable_at < item->fields.time)
		item->rec.misc |= PD_MISC_RUNNABLE;
	end_wait(c, w, wait, item->fields.time);
}

static bool take_other(struct capture *c, void *state, struct item *item)
{
	const struct pd_record *rec = &item->rec;
	struct task *task = item->task;

	if (rec->type == PERF_RECORD_LOST && !item->event->has_own_ring)
		take_loss(state);
	else if (task && task->has_exited)
		forget(c, state, task);
	else if (task && record_is_exec(rec) && c->target->kind != TARGET_CPUS)
		wait_of(task); /* it may wake another before it ever switches */
	else if (task && record_is_switch(rec) && rec->misc & PERF_RECORD_MISC_SWITCH_OUT)
		begin_wait(state, wait_of(task), item->fields.time,
			   rec->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	else if (task && record_is_switch(rec))
		take_switch_in(c, state, item);
	return true;
}

static void find_sleepers(struct capture *c, struct waits *w)
{
	struct id_set threads = target_list_threads(c->target, c->events->items->cgroup);
	size_t at = 0;

	w->began = pd_clock_read(c->opt->clock);
	for (struct task *task;
	     c->target->kind != TARGET_CPUS && (task = pd_map_next(&c->tasks.by_tid, &at));)
		if (task->wait || task_is_chosen(task))
			id_set_add(&threads, task->tid);
	for (size_t i = 0; i < threads.count; i++) {
		int32_t tid = threads.items[i], pid = target_process_of(tid);

		if (pid && (!c->events->items->on_whole_cpus ||
			    task_is_chosen(tasks_find(&c->tasks, tid))))
			wait_of(tasks_get(&c->tasks, pid, tid))->was_found_asleep =
			    target_thread_sleeps(tid);
	}
	w->listed = pd_clock_read(c->opt->clock);
	free(threads.items);
}

/* Every wait ends as the events are switched off, and begins anew as they are switched on. */
static void toggle(struct capture *c, void *state, bool is_on)
{
	struct waits *w = state;
	size_t at = 0;

	if (is_on && (w->has_begun || c->opt->delay || c->target->kind != TARGET_COMMAND))
		find_sleepers(c, w);
	w->has_begun |= is_on;
	for (struct task *task; !is_on && (task = pd_map_next(&c->tasks.by_tid, &at));) {
		if (!task->wait || !(task->wait->since || task->wait->was_found_asleep))
			continue;

		uint64_t end = MAX(c->time, task->wait->since);

		end_wait(c, w, task->wait, end);
		put_switch(c, w, task, end, 0);
	}
}

/* By now, a record would have shown any of them that was not asleep all along. */
static void begin_early_waits(struct capture *c, struct waits *w)
{
	size_t at = 0;

	for (struct task *task; (task = pd_map_next(&c->tasks.by_tid, &at));)
		if (task->wait && task->wait->was_found_asleep)
			begin_early_wait(c, w, task->wait);
	w->began = 0;
}

static bool wants_reading(const struct capture *c, const struct waits *w, const struct wait *wait)
{
	return !wait->is_read &&
	       ((wait->sample.size && c->reader) || blocked_wants_look(&w->blocked, wait));
}

static bool reads_short_waits(const struct capture *c, const struct waits *w,
			      const struct wait *wait)
{
	return !w->has_kernel_samples || wait->task->process->runtime ||
	       (c->are_switch_samples_scarce && !wait->sample.size);
}

/* Write the stacks of the waits that have proved long, and list those that are due to be read. */
static bool review_pending(struct capture *c, struct waits *w)
{
	bool is_busy = false;

	w->unread.count = 0;
	for (size_t i = w->pending.count; i--;) {
		struct wait *wait = w->pending.items[i];
		uint64_t age = c->time - MIN(c->time, wait->since);
		bool is_long = age >= PD_LONG_WAIT || c->is_last_pass;
		bool is_unread = wants_reading(c, w, wait) && !c->is_last_pass;

		if (is_long)
			wait_put_wakeup(c, wait);
		if (is_unread && (age >= WAIT_PASS || reads_short_waits(c, w, wait)))
			*PD_PUSH(w->unread) = wait;
		if (is_long && !is_unread && wait->read_until < c->time) {
			if (wait->sample.size)
				put_stack(c, w, wait, MAX(c->time, wait->since + 1));
			settle(w, wait);
		} else {
			is_busy |= wait->is_read || (is_unread && !wait->sample.size);
		}
	}
	return is_busy || w->unread.count;
}

/* Whether it may yet turn out to be of a class that has no whole stack to borrow. */
static bool may_need_own_stack(const struct capture *c, const struct wait *wait)
{
	return wait->unserved >> pd_wait_class(c->time - MIN(c->time, wait->since), false) % 64;
}

/* Where not all can be read, the choice is random, so a wait's chance goes by its length alone. */
static void read_some(struct capture *c, struct waits *w)
{
	struct wait **waits = w->unread.items;
	size_t urgent = 0;

	for (size_t i = 0; i < w->unread.count; i++) {
		struct wait *wait = waits[i];

		if (may_need_own_stack(c, wait)) {
			waits[i] = waits[urgent];
			waits[urgent++] = wait;
		}
	}
	for (uint64_t i = 0, now = pd_clock_now(), then = now, end_of_pass = now + QUICK_PASS;
	     i < w->unread.count && now < end_of_pass &&
	     rate_limit_debt(&w->reading, now) < READING_DEBT_MAX;
	     i++) {
		size_t end = i < urgent ? urgent : w->unread.count;
		size_t pick = (size_t)i + arc4random_uniform((uint32_t)(end - i));

		blocked_read(&w->blocked, c, waits[pick]);
		waits[pick] = waits[i];
		now = pd_clock_now();
		rate_limit_spend(&w->reading, then, READING_SHARE * MIN(now - then, WAIT_PASS));
		then = now;
	}
	if (w->unread.count > 1)
		w->hurries_until = MAX(w->hurries_until, pd_clock_now() + WAIT_PASS);
}

/* Nothing wakes us for a switch record, so we keep looking if a short wait may need reading. */
static uint64_t end_pass(struct capture *c, void *state)
{
	struct waits *w = state;

	if (w->began && (c->time >= w->listed || c->is_last_pass))
		begin_early_waits(c, w);

	bool is_busy = review_pending(c, w) || w->began;

	read_some(c, w);
	if (pd_clock_now() < w->hurries_until)
		return pd_clock_now() + QUICK_PASS;
	return is_busy || !w->has_kernel_samples || c->opt->runtimes || c->opt->wakers
		   ? pd_clock_now() + WAIT_PASS
		   : PD_NEVER;
}

static void close_step(struct capture *c, void *state)
{
	struct waits *w = state;

	(void)c;
	blocked_reader_finish(&w->blocked);
	free(w->pending.items);
	free(w->unread.items);
	free(w->record.data);
	free(w);
}

const struct step waits_step = {
	open_step, take_sample, take_other, end_pass, toggle, forget, close_step,
};
