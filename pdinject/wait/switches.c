/*
 * A thread's sample at a switch comes just before the record of its switch out, and its next switch
 * in ends the wait.  Or pdrecord has put a sample within the wait: one that it read from the
 * thread, or the one from the switch, which it held until it chose to keep it.  A sample serves
 * that one wait, so a wait that was not sampled has no stack.
 *
 * Lost records may hide any thread's turn on the CPU, so a wait across them keeps only its parts
 * that are certain.  A wait that grows long is announced, and again whenever more is known of it.
 */
#include "pdinject/wait/switches.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/record/loss_counters.h"
#include "common/record/open_wait.h"
#include "common/record/sideband.h"
#include "common/record/timing.h"
#include "pdinject/duration/lost_time.h"
#include "pdinject/wait/off_cpu.h"

/* A thread still switches after its EXIT record, so it is remembered for these nanoseconds. */
#define KEPT_AFTER_EXIT UINT64_C(10000000000)

enum {
	SWEEP_MIN = 1024,
	ANNOUNCE_EVERY = PD_UNANNOUNCED_MAX / 2, /* those that are as old as that */
	LEAVING_MAX = 1000000, /* nanoseconds from a switch's sample to its record */
	ENDLESS_MAX = 16, /* waits with no end, as a recorder starts and stops one CPU at a time */
};

enum state { RUNNING, LEAVING, WAITING, EXITED };

struct thread {
	enum state state;
	struct wait wait; /* its start is the time of the last change of state */
	struct lost_time_mark mark;
	bool has_stack;
	bool announced, has_changed; /* the latter since then */
	uint64_t announced_losses;
	bool follows_reader; /* its wait began as the remote reader finished */
	struct wait_stack stack;

	/* A sample taken within the wait.  If this wait's end is missing, it is the next one's. */
	struct wait_stack next;
	uint64_t next_time, next_losses; /* the time is 0 if there is none */
};

struct switches {
	struct pd_reader *in;
	const struct add_ids *ids;
	bool begun, active, seen;
	struct off_cpu event;

	PD_ARRAY(struct thread) threads;
	struct pd_index index;
	size_t sweep_at;

	struct lost_time lost_time;
	uint64_t announced_at;
	uint64_t waits, without_stack;
	uint64_t endless; /* waits whose end is missing, though no record was lost */
	struct pd_loss_counters unreported, losses;
};

struct switches *switches_new(struct add_ids *ids, const struct loss_lookahead *ahead)
{
	struct switches *s = pd_alloc(1, sizeof(*s));

	*s = (struct switches){
		.in = ids->in, .ids = ids, .sweep_at = SWEEP_MIN, .lost_time.ahead = ahead
	};
	return s;
}

static void begin(struct switches *s)
{
	const struct pd_meta *meta = &s->in->meta;

	s->begun = true;
	if (!off_cpu_is_wanted(meta))
		return;
	s->active = s->ids->event || meta->events.items[0]->layout.id;
	if (s->active)
		s->event = off_cpu_declare(s->in, s->ids->event ? PERF_SAMPLE_IDENTIFIER : 0,
					   s->ids->next);
	else
		pd_warn("-s: the records of %s have no ids, so no wait is charged", s->in->name);
}

/* If there is none, *probe is ready for adding it. */
static struct thread *find(struct switches *s, int32_t tid, struct pd_probe *probe)
{
	*probe = pd_index_probe(&s->index, pd_hash(0, (uint32_t)tid));
	for (uint32_t n; pd_index_next(&s->index, probe, &n);)
		if (s->threads.items[n].wait.tid == tid)
			return &s->threads.items[n];
	return NULL;
}

static void free_stacks(struct thread *t)
{
	free(t->stack.sample.data);
	free(t->next.sample.data);
	t->stack = t->next = (struct wait_stack){ 0 };
}

/* Forget the threads of which there is nothing to know. */
static void sweep(struct switches *s)
{
	size_t count = s->threads.count;
	struct pd_probe probe;

	pd_index_free(&s->index);
	s->threads.count = 0;
	for (size_t n = 0; n < count; n++) {
		struct thread t = s->threads.items[n];

		lost_time_settle(&s->lost_time, &t.mark);
		if (t.state == RUNNING ||
		    (t.state == EXITED && s->lost_time.now - t.wait.start > KEPT_AFTER_EXIT)) {
			free_stacks(&t);
		} else if (!find(s, t.wait.tid, &probe)) {
			pd_index_add(&s->index, &probe, s->threads.count);
			s->threads.items[s->threads.count++] = t;
		}
	}
	lost_time_forget(&s->lost_time);
	s->sweep_at = 2 * s->threads.count + SWEEP_MIN;
}

static struct thread *thread_of(struct switches *s, int32_t tid)
{
	struct pd_probe probe;

	if (s->threads.count + s->lost_time.starts.count >= s->sweep_at)
		sweep(s);

	struct thread *t = find(s, tid, &probe);

	if (t)
		return t;
	pd_index_add(&s->index, &probe, s->threads.count);
	t = PD_PUSH(s->threads);
	*t = (struct thread){ .wait.tid = tid };
	return t;
}

static void put_wait(struct switches *s, const struct wait *wait, const struct wait_stack *stack)
{
	struct pd_record rec = off_cpu_sample(&s->event, wait, stack);

	sink_push(s->ids->next, &rec, s->in->chunk);
	s->waits++;
	s->without_stack += !stack;
}

static void announce(struct switches *s, struct thread *t)
{
	struct lost_time_mark mark = t->mark;
	struct wait wait = t->wait;
	struct wait_parts parts =
	    lost_time_divide(&s->lost_time, &mark, wait.start, s->lost_time.now, true);

	wait.end = s->lost_time.now;
	wait.whole = parts.certain == wait.end - wait.start;
	wait.start = wait.end - parts.certain - parts.rest;
	if (wait.start == wait.end)
		return;

	struct pd_record rec =
	    off_cpu_announcement(&s->event, &wait, t->has_stack && parts.certain ? &t->stack : NULL,
				 wait.whole ? 0 : parts.certain, parts.certain ? parts.lost : 0);

	sink_push(s->ids->next, &rec, s->in->chunk);
	t->announced = true;
	t->has_changed = false;
	t->announced_losses = s->lost_time.records;
}

static void announce_long_waits(struct switches *s)
{
	uint64_t now = s->announced_at = s->lost_time.now;

	for (size_t n = 0; n < s->threads.count; n++) {
		struct thread *t = &s->threads.items[n];

		if (t->state == WAITING && now - t->wait.start >= ANNOUNCE_EVERY &&
		    (!t->announced || t->has_changed ||
		     t->announced_losses != s->lost_time.records))
			announce(s, t);
	}
}

static void put_end(struct switches *s, struct wait wait, uint64_t time)
{
	wait.start = wait.end = time;

	struct pd_record rec = off_cpu_announcement(&s->event, &wait, NULL, 0, 0);

	sink_push(s->ids->next, &rec, s->in->chunk);
}

static void announce_end(struct switches *s, struct thread *t, uint64_t time)
{
	if (t->announced &&
	    time < s->announced_at) /* it came late, and may be sorted before that */
		put_end(s, t->wait, s->announced_at);
	if (t->announced)
		put_end(s, t->wait, time);
	t->announced = false;
}

/* Every part goes out with the time of the whole's end, as earlier times have been released. */
static void end_wait(struct switches *s, struct thread *t, uint64_t time, bool end_seen)
{
	if (t->state != WAITING)
		return;
	t->state = RUNNING;
	announce_end(s, t, time);
	if (time <= t->wait.start + (t->follows_reader ? PD_READER_SLACK : 0))
		return;

	struct wait_parts parts =
	    lost_time_divide(&s->lost_time, &t->mark, t->wait.start, time, end_seen);
	struct wait wait = t->wait;

	wait.end = time;
	wait.whole = parts.certain == time - wait.start;
	wait.start = time - parts.certain;
	if (parts.certain)
		put_wait(s, &wait, t->has_stack ? &t->stack : NULL);
	wait.start = time - parts.rest;
	if (parts.rest)
		put_wait(s, &wait, NULL);
	if (end_seen || s->lost_time.records || ++s->endless > ENDLESS_MAX)
		s->unreported.amounts[PD_LOSS_WAITING] += parts.lost;
}

static void enter(struct switches *s, struct thread *t, enum state state, uint64_t time)
{
	end_wait(s, t, time, false);
	t->state = state;
	t->wait.start = time;
	t->wait.was_runnable = t->follows_reader = false;
	t->next_time = 0;
	t->mark = lost_time_mark(&s->lost_time);
}

static void tell_losses(struct switches *s)
{
	if (!s->unreported.amounts[PD_LOSS_WAITING])
		return;
	s->event.record.size = 0;

	struct pd_record rec =
	    pd_put_loss_counters(&s->event.record, s->lost_time.now, &s->unreported);

	sink_push(s->ids->next, &rec, s->in->chunk);
	pd_losses_add(&s->losses, &s->unreported);
	s->unreported = (struct pd_loss_counters){ 0 };
}

static void keep(struct wait_stack *stack, const struct pd_event *event,
		 const struct pd_record *rec)
{
	stack->event = event;
	stack->sample.size = 0;
	pd_put(&stack->sample, rec->data, rec->size);
}

static bool take_sample(struct switches *s, const struct pd_event *event,
			const struct pd_record *rec)
{
	struct pd_sample sample;

	if (!pd_parse_sample(event, rec, &sample))
		return false;

	struct thread *t = thread_of(s, sample.tid);
	bool read = event == s->event.blocked;
	bool held = !read && s->event.blocked && t->state == WAITING && sample.time > t->wait.start;

	if (sample.tid <= 0 || t->state == EXITED)
		return true;
	if (held) {
		keep(&t->next, event, rec);
		t->next_time = sample.time;
		t->next_losses = s->lost_time.records;
	}
	if ((read || held) && (t->state != WAITING || t->mark.records != s->lost_time.records))
		return true;
	if (read || held ||
	    (t->state == WAITING && t->wait.start == sample.time)) /* a tie, from two buffers */
		t->has_stack = t->has_changed = true;
	else
		enter(s, t, LEAVING, sample.time);
	keep(&t->stack, event, rec);
	return true;
}

/* The thread leaves again with no return between, so the sample just before was taken at that. */
static void leave_again(struct switches *s, struct thread *t)
{
	struct wait_stack next = t->next;

	t->has_stack &= t->next_losses != t->mark.records; /* or else the sample took its place */
	enter(s, t, LEAVING, t->next_time);
	t->mark.records = t->next_losses;
	t->next = t->stack;
	t->stack = next;
}

/* Of either kind, the trailer names the thread that leaves or arrives. */
static bool take_switch(struct switches *s, const struct pd_record *rec)
{
	struct pd_sample at;

	if (!pd_parse_trailer(pd_event_of(&s->in->meta, rec), rec, &at))
		return false;

	struct thread *t = thread_of(s, at.tid);

	if (at.tid <= 0 || !at.time || t->state == EXITED) /* 0 is idle, and -1 is gone */
		return true;
	if (!(rec->misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		t->wait.was_runnable = rec->misc & PD_MISC_RUNNABLE;
		end_wait(s, t, at.time, true);
		t->state = RUNNING;
		return true;
	}
	if (t->state == WAITING && t->next_time && at.time - t->next_time <= LEAVING_MAX)
		leave_again(s, t);
	t->has_stack = t->state == LEAVING && t->mark.records == s->lost_time.records;
	enter(s, t, WAITING, at.time);
	t->wait.pid = at.pid;
	t->wait.cpu = at.cpu;
	t->wait.preempted = rec->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	return true;
}

static bool take_task(struct switches *s, const struct pd_record *rec)
{
	struct pd_task task;

	if (!pd_parse_task(rec, &task))
		return false;

	struct thread *t = thread_of(s, task.tid);

	/*
	 * A thread writes its own EXIT, so if it is still waiting, lost records may hide its
	 * return.
	 */
	if (rec->type == PERF_RECORD_EXIT)
		end_wait(s, t, s->lost_time.now, t->mark.records == s->lost_time.records);
	enter(s, t, rec->type == PERF_RECORD_EXIT ? EXITED : RUNNING, s->lost_time.now);
	free_stacks(t);
	return true;
}

/* A thread that calls exec takes the number of its leader, which has exited. */
static bool take_exec(struct switches *s, const struct pd_record *rec)
{
	struct pd_comm comm;

	if (!pd_parse_comm(rec, &comm))
		return false;

	struct thread *t = thread_of(s, comm.tid);

	end_wait(s, t, s->lost_time.now, t->mark.records == s->lost_time.records);
	t->state = RUNNING;
	return true;
}

/*
 * A sample, or a LOST record, is written by a thread that is running.  That holds for "waker" too,
 * whose thread is the one that wakes.  Those of "blocked" never come here.
 */
static void take_sign_of_life(struct switches *s, const struct pd_record *rec)
{
	const struct pd_event *event = pd_event_of(&s->in->meta, rec);
	struct pd_sample at;
	struct pd_probe probe;

	if (!event || !(rec->type == PERF_RECORD_SAMPLE ? pd_parse_sample
							: pd_parse_trailer)(event, rec, &at))
		return;

	struct thread *t = find(s, at.tid, &probe);

	if (t && at.time && t->mark.records != s->lost_time.records)
		end_wait(s, t, at.time, false);
}

static void take_private(struct switches *s, const struct pd_private *priv)
{
	struct pd_probe probe;
	struct thread *t = find(s, priv->tid, &probe);

	if (!t || t->state != WAITING)
		return;
	t->has_changed |= priv->kind == PD_PRIVATE_FRAMES ||
			  priv->kind == PD_PRIVATE_NAMED_FRAMES || priv->kind == PD_PRIVATE_STACK;
	/* The remote reader preempts a thread to read it, which is no wait of the program's. */
	if (priv->kind == PD_PRIVATE_READER && t->wait.preempted && priv->time >= t->wait.start) {
		announce_end(s, t, priv->time);
		t->wait.start = priv->time;
		t->follows_reader = true;
	}
}

static bool is_switch(const struct pd_record *rec)
{
	return rec->type == PERF_RECORD_SWITCH || rec->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

bool switches_take(struct switches *s, const struct ordered *next)
{
	const struct pd_record *rec = &next->rec;

	if (!s->begun && rec->type < PD_RECORD_ATTR)
		begin(s);
	s->seen |= is_switch(rec);
	if (!s->active)
		return false;

	bool at_switch =
		 next->event && (next->event == s->event.source || next->event == s->event.blocked),
	     sound = true;
	struct pd_private priv;

	lost_time_note(&s->lost_time, &s->in->meta, next);
	if (s->lost_time.now - s->announced_at >= ANNOUNCE_EVERY)
		announce_long_waits(s);
	if (at_switch) {
		sound = take_sample(s, next->event, rec);
	} else if (is_switch(rec)) {
		sound = take_switch(s, rec);
	} else if (rec->type == PERF_RECORD_FORK || rec->type == PERF_RECORD_EXIT) {
		sound = take_task(s, rec);
	} else if (rec->type == PERF_RECORD_COMM && rec->misc & PERF_RECORD_MISC_COMM_EXEC) {
		sound = take_exec(s, rec);
	} else if (pd_parse_private(rec, &priv)) {
		take_private(s, &priv);
	} else if (rec->type == PD_RECORD_FINISHED_ROUND) {
		tell_losses(s);
		if (s->lost_time.starts.count >= s->sweep_at)
			sweep(s);
	} else if (s->lost_time.records && (next->event || rec->type == PERF_RECORD_LOST)) {
		take_sign_of_life(s, rec);
	}
	if (!sound) {
		pd_reader_malformed(s->in, pd_chunk_offset(next->chunk, rec->data), rec);
		lost_time_note_damage(&s->lost_time);
	}
	return at_switch;
}

bool switches_finish(struct switches *s)
{
	bool found = s->seen || s->active;

	for (size_t n = 0; n < s->threads.count; n++) {
		end_wait(s, &s->threads.items[n], s->lost_time.now, true);
		free_stacks(&s->threads.items[n]);
	}
	tell_losses(s);
	pd_losses_warn(s->in->name, &s->losses);
	if (s->active)
		pd_note("charged %" PRIu64 " waits from switch records, %" PRIu64
			" of them without a stack",
			s->waits, s->without_stack);
	lost_time_free(&s->lost_time);
	pd_index_free(&s->index);
	free(s->threads.items);
	free(s->event.record.data);
	free(s->event.priv.data);
	free(s);
	return found;
}
