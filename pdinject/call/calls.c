#include "pdinject/call/calls.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/record/private.h"
#include "common/record/sideband.h"
#include "common/record/timing.h"
#include "common/stream/order.h"
#include "pdinject/call/pairing.h"
#include "pdinject/duration/lost_time.h"

struct calls {
	struct pd_reader *in;
	const struct pd_meta *meta, *declared;
	uint64_t slow;
	struct probe_event *probe_events; /* NULL until the kernel's first record */
	size_t nr_sites;
	struct call_time timed;
	struct open_calls open;
	struct lost_time lost_time;
	struct pd_loss_counters told;
};

struct calls *calls_new(struct pd_reader *in, const struct loss_lookahead *ahead,
			const struct pd_meta *meta, const struct pd_meta *declared,
			const struct sink *next, uint64_t slow)
{
	struct calls *c = pd_alloc(1, sizeof(*c));

	*c = (struct calls){ in,
			     meta,
			     declared,
			     slow,
			     .timed = { .meta = meta, .next = next, .open = &c->open },
			     .lost_time = { .ahead = ahead, .minds_samples = true } };
	open_calls_init(&c->open, &c->lost_time.records);
	return c;
}

static bool is_active(const struct calls *c)
{
	return c->timed.ids[CALL_FUNCTION] || c->timed.ids[CALL_SYSTEM];
}

static void begin_during(struct calls *c)
{
	for (size_t n = 0; n < c->nr_sites; n++)
		if (c->meta->events.items[n]->attr.sample_type & PERF_SAMPLE_READ)
			pd_fail(
			    "--during cannot leave out samples that carry running totals; record "
			    "without :S");
	c->timed.during = during_new(c->slow, &c->open, c->timed.next);
}

static void begin(struct calls *c)
{
	bool is_paired = false;

	c->timed.probe_events = c->probe_events = probe_events_find(c->meta);
	c->nr_sites = c->meta->events.count;
	for (size_t n = 0; n < c->nr_sites; n++)
		is_paired |= pd_event_timing(c->meta, c->meta->events.items[n]) == PD_TIMING_CALL;
	if (is_paired && c->slow)
		pd_fail(
		    "--during: the calls in %s are paired already; give it to the pdinject that "
		    "pairs them",
		    c->in->name);
	if (is_paired)
		return;
	call_time_declare(&c->timed, c->declared);
	if (is_active(c) && c->slow)
		begin_during(c);
	else if (c->slow)
		pd_fail("--during: %s has no calls; record with --calls or --syscalls",
			c->in->name);
	else if (!is_active(c))
		pd_warn("--calls: %s has no entries and returns to pair; record with --calls or "
			"--syscalls",
			c->in->name);
}

static void settle(struct calls *c, int32_t tid)
{
	if (c->timed.during)
		during_settle(c->timed.during, tid);
}

static bool take_hit(struct calls *c, const struct pd_event *event, const struct pd_record *rec)
{
	struct hit hit; /* not zeroed, as its sample is large */

	if (!pd_parse_sample(event, rec, &hit.sample))
		return false;
	hit.probe_event = &c->probe_events[event->index];
	hit.event = event;
	hit.rec = rec;
	hit.caller = caller_get(&c->open, hit.sample.pid, hit.sample.tid);

	bool is_sound = pairing_take(&c->timed, &hit);

	settle(c, hit.sample.tid);
	return is_sound;
}

/* The system call in which a thread ends is exit, which is not meant to return. */
static void end_thread(struct calls *c, struct caller *caller, bool has_exited)
{
	struct open_call *last = caller->system_call;
	int32_t tid = caller->tid;

	pairing_end_functions(&c->timed, caller);
	if (has_exited && last && last->lost_records == c->lost_time.records) {
		open_call_free(&c->open, last);
		caller->system_call = NULL;
	}
	caller_remove(&c->open, caller);
	settle(c, tid);
}

static void take_task(struct calls *c, const struct pd_task *task, const struct pd_record *rec)
{
	struct caller *caller = caller_find(&c->open, task->tid);

	if (caller)
		end_thread(c, caller, rec->type == PERF_RECORD_EXIT);
	if (rec->type == PERF_RECORD_EXIT || rec->misc & PERF_RECORD_MISC_FORK_EXEC)
		return;

	const struct caller *parent = caller_find(&c->open, task->ppid);

	caller = caller_get(&c->open, task->pid, task->tid);
	caller->is_32_bit = parent && parent->is_32_bit;
	parent = task->pid == task->tid ? caller_find(&c->open, task->ptid) : NULL;
	for (const struct open_call *call = parent ? parent->innermost : NULL; call;
	     call = call->outer)
		caller->inherited += !call->shares_frame;
	caller->is_new = true;
}

/* A thread that calls exec takes the number of its leader, and the others have exited. */
static void take_exec(struct calls *c, const struct pd_comm *comm)
{
	struct caller *caller = caller_find(&c->open, comm->tid), *former = NULL;
	size_t at = 0;

	while (!caller && (former = pd_map_next(&c->open.callers, &at)) && former->pid != comm->pid)
		continue;
	caller = caller_get(&c->open, comm->pid, comm->tid);
	if (former) {
		caller->system_call = former->system_call;
		former->system_call = NULL;
		end_thread(c, former, false);
	}
	pairing_end_functions(&c->timed, caller);
	if (caller->system_call)
		caller->system_call->left_program = true;
	caller->is_new = true;
}

static void exclude(struct open_call *call, uint64_t end, uint64_t length)
{
	for (; call; call = call->outer) {
		if (end > call->resumed) {
			call->excluded += MIN(length, end - call->resumed);
			call->resumed = end;
		}
	}
}

/* No call that is open will be seen to end. */
static void take_pause(struct calls *c)
{
	size_t at = 0;

	for (struct caller *caller; (caller = pd_map_next(&c->open.callers, &at));) {
		pairing_end_functions(&c->timed, caller);
		if (caller->system_call)
			open_call_leave_out(&c->open, caller->system_call);
		caller->system_call = NULL;
	}
	open_calls_drop_suspended(&c->open);
}

static void take_private(struct calls *c, struct pd_private priv, const struct pd_record *rec)
{
	struct caller *caller = caller_find(&c->open, priv.tid);

	if (priv.kind == PD_PRIVATE_PAUSE) {
		take_pause(c);
	} else if (priv.kind == PD_PRIVATE_READER && caller) { /* that time is no part of a call */
		uint64_t length = pd_varint(&priv.data);

		exclude(caller->system_call, priv.time, length);
		exclude(caller->innermost, priv.time, length);
	} else if (priv.kind == PD_PRIVATE_NAMED_FRAMES) {
		caller = caller_get(&c->open, priv.pid, priv.tid);
		caller->frames.size = 0;
		pd_put(&caller->frames, rec->data, rec->size);
	}
}

/* The readers after this one report what is malformed here. */
static void take_other(struct calls *c, const struct pd_record *rec)
{
	struct pd_private priv;
	struct pd_task task;
	struct pd_comm comm;
	struct pd_mmap mmap;
	bool is_32_bit;

	if ((rec->type == PERF_RECORD_FORK || rec->type == PERF_RECORD_EXIT) &&
	    pd_parse_task(rec, &task))
		take_task(c, &task, rec);
	else if (rec->type == PERF_RECORD_COMM && rec->misc & PERF_RECORD_MISC_COMM_EXEC &&
		 pd_parse_comm(rec, &comm))
		take_exec(c, &comm);
	else if ((rec->type == PERF_RECORD_MMAP || rec->type == PERF_RECORD_MMAP2) &&
		 pd_parse_mmap(rec, &mmap) && pd_mmap_tells_width(&mmap, &is_32_bit))
		caller_get(&c->open, mmap.pid, mmap.pid)->is_32_bit = is_32_bit;
	else if (pd_parse_private(rec, &priv))
		take_private(c, priv, rec);
}

static void tell_losses(struct calls *c)
{
	struct pd_buffer priv = { 0 };

	if (memcmp(&c->open.losses, &(struct pd_loss_counters){ 0 }, sizeof(c->open.losses)) == 0)
		return;

	struct pd_record rec = pd_put_loss_counters(&priv, c->lost_time.now, &c->open.losses);

	call_time_pass(&c->timed, &rec);
	free(priv.data);
	pd_losses_add(&c->told, &c->open.losses);
	c->open.losses = (struct pd_loss_counters){ 0 };
}

/*
 * When the outermost call began that is sure to be running at a sample; else UINT64_MAX.  No probe
 * shows that an exception has left a function, but on x86-64 a dump has its return address.
 */
static uint64_t running_since(const struct caller *caller, const struct pd_event *event,
			      const struct pd_record *rec)
{
	const uint64_t sp_bit = 1 << 7, mask = event->attr.sample_regs_user;
	uint64_t since = caller->system_call ? caller->system_call->start : UINT64_MAX;
	struct pd_sample s;

	if (!caller->innermost || !(mask & sp_bit) || !pd_parse_sample(event, rec, &s) ||
	    !s.user_regs.abi || s.stack.count < 8)
		return since;

	uint64_t sp =
	    pd_word(&s.user_regs.values, (uint64_t)__builtin_popcountll(mask & (sp_bit - 1)));

	for (const struct open_call *call = caller->innermost; call; call = call->outer)
		if (call->return_address && call->sp - sp <= s.stack.count - 8 &&
		    pd_load64(s.stack.data + (call->sp - sp)) == call->return_address)
			since = MIN(since, call->start);
	return since;
}

/* For --during.  A wakeup belongs to the wait of another thread. */
static void pass_or_offer(struct calls *c, const struct pd_event *event,
			  const struct pd_record *rec, uint64_t time)
{
	struct pd_private priv;

	if (event && event->layout.tid && event != pd_meta_event_by_id(c->meta, PD_WAKER_ID)) {
		int32_t tid = (int32_t)pd_load32(rec->data + event->layout.tid + 4);

		const struct caller *caller = caller_find(&c->open, tid);
		uint64_t since = caller ? running_since(caller, event, rec) : UINT64_MAX;

		during_offer(c->timed.during, rec, c->timed.chunk, time, tid);
		if (since < time)
			during_note_call(c->timed.during, tid, since, time - since);
	} else if (pd_parse_private(rec, &priv) && priv.kind == PD_PRIVATE_WAITING) {
		during_offer(c->timed.during, rec, c->timed.chunk, time, priv.tid);
	} else {
		call_time_pass(&c->timed, rec);
	}
}

void calls_take(void *calls, const struct ordered *next)
{
	struct calls *c = calls;
	const struct pd_record *rec = &next->rec;
	const struct pd_event *event = next->event;
	const struct pd_chunk *chunk = next->chunk;

	c->timed.chunk = chunk;
	if (!c->probe_events && rec->type < PD_RECORD_ATTR && c->meta->events.count)
		begin(c);
	if (!is_active(c)) {
		sink_push(c->timed.next, rec, chunk);
		return;
	}

	lost_time_note(&c->lost_time, c->meta, next);
	lost_time_forget(&c->lost_time); /* no part of a call that spans one is of use */
	c->timed.now = c->lost_time.now;
	if (event && event->index < c->nr_sites &&
	    (c->probe_events[event->index].is_entry || c->probe_events[event->index].is_return)) {
		if (take_hit(c, event, rec))
			return;
		pd_reader_malformed(c->in, pd_chunk_offset(chunk, rec->data), rec);
		lost_time_note_damage(&c->lost_time);
		return;
	}
	if (rec->type == PD_RECORD_FINISHED_ROUND)
		tell_losses(c);
	take_other(c, rec);
	if (c->timed.during)
		pass_or_offer(c, event, rec, next->time);
	else
		sink_push(c->timed.next, rec, chunk);
}

void calls_push(void *calls, const struct pd_record *rec, const struct pd_chunk *chunk)
{
	struct ordered next = ordered_of(((struct calls *)calls)->meta, *rec, chunk);

	calls_take(calls, &next);
}

void calls_finish(struct calls *c)
{
	const uint64_t *told = c->told.amounts;

	c->timed.chunk = c->in->chunk;
	if (c->timed.during)
		during_finish(c->timed.during, c->in->chunk);
	c->timed.has_filtered = c->timed.during;
	c->timed.during = NULL;
	take_pause(c);
	tell_losses(c);
	pd_losses_warn(c->in->name, &c->told);
	if (is_active(c))
		pd_note("timed %" PRIu64 " calls; %" PRIu64 " had no entry or no return",
			told[PD_LOSS_CALLS], told[PD_LOSS_UNPAIRED]);
	call_time_free(&c->timed);
	open_calls_free(&c->open);
	lost_time_free(&c->lost_time);
	free(c->probe_events);
	free(c);
}
