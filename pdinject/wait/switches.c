/*
 * A thread's sample at a switch comes just before the record of its switch out, and its next switch
 * in ends the wait.  A sample serves that one wait, so a wait that was not sampled has no stack.
 * Lost records may hide any thread's switch in, so they void all the waits that are open.
 */
#include "pdinject/wait/switches.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/record/sideband.h"
#include "pdinject/wait/off_cpu.h"

/* A thread still switches after its EXIT record, so it is remembered for these nanoseconds. */
#define AFTERLIFE UINT64_C(10000000000)

enum {
	SWEEP_MIN = 1024,
	STRAYS_MAX = 16, /* waits with no end, as a recorder starts and stops one CPU at a time */
	ROUNDS_HELD = 2, /* by pd_order, which a record with no time overtakes */
};

enum state { RUNNING, LEAVING, WAITING, EXITED };

struct thread {
	enum state state;
	struct wait wait; /* its start is the time of the last change of state */
	uint64_t losses;  /* how many there had been by then */
	bool located;
	struct place place;
};

struct switches {
	struct pd_reader *in;
	const struct tags *tags;
	bool begun, active, seen;
	struct off_cpu event;

	PD_ARRAY(struct thread) threads;
	struct pd_index index;
	size_t sweep_at;

	uint64_t now, losses;
	unsigned doubtful_rounds; /* a loss lies somewhere in these */
	uint64_t waits, unlocated, voided;
};

struct switches *switches_new(struct tags *tags)
{
	struct switches *s = pd_alloc(1, sizeof(*s));

	*s = (struct switches){ .in = tags->in, .tags = tags, .sweep_at = SWEEP_MIN };
	return s;
}

static void begin(struct switches *s)
{
	const struct pd_meta *meta = &s->in->meta;

	s->begun = true;
	if (!off_cpu_is_wanted(meta))
		return;
	s->active = s->tags->event || meta->events.items[0]->layout.id;
	if (s->active)
		s->event = off_cpu_declare(s->in, s->tags->event ? PERF_SAMPLE_IDENTIFIER : 0,
					   s->tags->next);
	else
		pd_warn("-s: the records of %s have no ids, so no wait is charged; run pdinject -s "
			"on its own, and pipe that into -b or -j",
			s->in->name);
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

/* Forget the threads of which there is nothing to know. */
static void sweep(struct switches *s)
{
	size_t count = s->threads.count;
	struct pd_probe probe;

	pd_index_free(&s->index);
	s->threads.count = 0;
	for (size_t n = 0; n < count; n++) {
		struct thread t = s->threads.items[n];

		if (t.state == RUNNING ||
		    (t.state == EXITED && s->now - t.wait.start > AFTERLIFE)) {
			free(t.place.stack.data);
		} else if (!find(s, t.wait.tid, &probe)) {
			pd_index_add(&s->index, &probe, s->threads.count);
			s->threads.items[s->threads.count++] = t;
		}
	}
	s->sweep_at = 2 * s->threads.count + SWEEP_MIN;
}

static struct thread *thread_of(struct switches *s, int32_t tid)
{
	struct pd_probe probe;

	if (s->threads.count >= s->sweep_at)
		sweep(s);

	struct thread *t = find(s, tid, &probe);

	if (t)
		return t;
	pd_index_add(&s->index, &probe, s->threads.count);
	t = PD_PUSH(s->threads);
	*t = (struct thread){ .wait.tid = tid };
	return t;
}

static void enter(struct switches *s, struct thread *t, enum state state, uint64_t time)
{
	s->voided += t->state == WAITING;
	t->state = state;
	t->wait.start = time;
	t->losses = s->losses;
}

static void end_wait(struct switches *s, struct thread *t, uint64_t time)
{
	if (t->state != WAITING)
		return;
	t->state = RUNNING;
	if (t->losses != s->losses || s->doubtful_rounds) {
		s->voided++;
	} else if (time > t->wait.start) {
		t->wait.end = time;

		struct pd_record rec =
		    off_cpu_sample(&s->event, &t->wait, t->located ? &t->place : NULL);

		sink_push(s->tags->next, &rec, s->in->chunk);
		s->waits++;
		s->unlocated += !t->located;
	}
}

static bool take_sample(struct switches *s, const struct pd_record *rec)
{
	struct pd_sample sample;

	if (!pd_parse_sample(s->event.source, rec, &sample))
		return false;

	struct thread *t = thread_of(s, sample.tid);

	if (sample.tid <= 0 || t->state == EXITED)
		return true;
	off_cpu_locate(&s->event, rec, &sample, &t->place);
	if (t->state == WAITING && t->wait.start == sample.time) /* a tie, from two buffers */
		t->located = true;
	else
		enter(s, t, LEAVING, sample.time);
	return true;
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
		end_wait(s, t, at.time);
		t->state = RUNNING;
		return true;
	}
	t->located = t->state == LEAVING && t->losses == s->losses;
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

	if (rec->type == PERF_RECORD_EXIT)
		end_wait(s, t, s->now);
	enter(s, t, rec->type == PERF_RECORD_EXIT ? EXITED : RUNNING, s->now);
	free(t->place.stack.data);
	t->place = (struct place){ 0 };
	return true;
}

/* A thread that calls exec takes the number of its leader, which has exited. */
static bool take_exec(struct switches *s, const struct pd_record *rec)
{
	struct pd_comm comm;

	if (!pd_parse_comm(rec, &comm))
		return false;

	struct thread *t = thread_of(s, comm.tid);

	end_wait(s, t, s->now);
	t->state = RUNNING;
	return true;
}

static bool is_switch(const struct pd_record *rec)
{
	return rec->type == PERF_RECORD_SWITCH || rec->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

bool switches_take(struct switches *s, const struct pd_span *span, const struct pd_record *rec)
{
	if (rec->type == PD_RECORD_FINISHED_ROUND && s->doubtful_rounds) {
		s->doubtful_rounds--;
		s->losses++;
	}
	if (rec->type >= PD_RECORD_ATTR)
		return false;
	if (!s->begun)
		begin(s);
	s->seen |= is_switch(rec);
	if (!s->active)
		return false;

	uint64_t time = pd_record_time(&s->in->meta, rec);
	bool at_switch = span->event && span->event == s->event.source, sound = true;

	s->now = time > s->now ? time : s->now;
	if (at_switch) {
		sound = take_sample(s, rec);
	} else if (is_switch(rec)) {
		sound = take_switch(s, rec);
	} else if (rec->type == PERF_RECORD_FORK || rec->type == PERF_RECORD_EXIT) {
		sound = take_task(s, rec);
	} else if (rec->type == PERF_RECORD_COMM && rec->misc & PERF_RECORD_MISC_COMM_EXEC) {
		sound = take_exec(s, rec);
	} else if (rec->type == PERF_RECORD_LOST) {
		s->losses++;
		s->doubtful_rounds = time ? s->doubtful_rounds : ROUNDS_HELD;
	}
	if (!sound) {
		pd_reader_malformed(s->in, pd_chunk_offset(span->chunk, rec->data), rec);
		s->losses++;
	}
	return at_switch;
}

bool switches_finish(struct switches *s)
{
	bool found = s->seen || s->active;

	for (size_t n = 0; n < s->threads.count; n++) {
		end_wait(s, &s->threads.items[n], s->now);
		free(s->threads.items[n].place.stack.data);
	}
	if (s->voided > (s->losses ? 0 : STRAYS_MAX))
		pd_warn("-s: left out %" PRIu64 " wait%s whose end may be among missing records; "
			"record on all CPUs, with a larger -m",
			s->voided, s->voided == 1 ? "" : "s");
	if (s->active)
		pd_note("charged %" PRIu64 " waits from switch records, %" PRIu64
			" of them without a stack",
			s->waits, s->unlocated);
	pd_index_free(&s->index);
	free(s->threads.items);
	free(s->event.record.data);
	free(s);
	return found;
}
