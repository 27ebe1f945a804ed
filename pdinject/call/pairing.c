#include "pdinject/call/pairing.h"

#include "common/record/private.h"

enum {
	NUMBER_FORGOTTEN = -1,	/* as sigreturn leaves it */
	POPPED_MAX = 8,		/* bytes by which a return may raise the stack pointer */
	RETURN_PROBES_MAX = 64, /* the kernel reports no return of a deeper call */
};

static struct open_call *open_call_of(struct call_time *t, const struct hit *hit)
{
	struct open_call *call = open_call_new(t->open, hit->rec);
	const struct pd_buffer *frames = &hit->caller->frames;
	uint64_t time = hit->sample.time;

	if (!call)
		return NULL;
	call->probe_event = hit->probe_event;
	call->event = hit->event;
	call->start = call->resumed = time;
	call->function = hit->sample.ip + probe_field(&hit->probe_event->probe.start, &hit->sample);
	if (frames->size &&
	    pd_private_belongs(pd_load64(frames->data + PD_PRIVATE_TIME_AT), time, time))
		pd_put(&call->frames, frames->data, frames->size);
	return call;
}

static struct open_call *push(struct call_time *t, const struct hit *hit, uint64_t sp)
{
	struct open_call *call = open_call_of(t, hit);

	if (call) {
		call->sp = sp;
		call->outer = hit->caller->innermost;
		hit->caller->innermost = call;
	}
	return call;
}

static void count_lone_return(struct call_time *t, struct caller *caller)
{
	if (caller->inherited)
		caller->inherited--;
	else
		t->open->losses
		    .amounts[*t->open->lost_records ? PD_LOSS_CALLS_LOST : PD_LOSS_UNPAIRED]++;
}

/* End the innermost call.  One that has no duration hands on the time of those within it. */
static void end_call(struct call_time *t, struct caller *caller, const struct pd_sample *end)
{
	struct open_call *call = caller->innermost, *outer = call->outer;
	uint64_t duration = call->is_silent ? 0 : call_time_put(t, call, caller->tid, end);

	if (outer && outer->start > call->start) { /* they are on two stacks */
		call->nested = 0;
	} else if (duration) {
		call->nested = duration;
		while (outer && (outer->function != call->function || outer->is_silent))
			outer = outer->outer;
		if (outer)
			outer->recursive += duration;
	}
	caller_pop(t->open, caller, false);
}

static void end_frame(struct call_time *t, struct caller *caller, const struct pd_sample *end)
{
	for (bool goes_on = true; goes_on; end_call(t, caller, end))
		goes_on = caller->innermost->shares_frame;
}

/* The thread is outside its frames below that place.  One that has jumped has returned unseen. */
static void rise_to(struct call_time *t, struct caller *caller, uint64_t sp)
{
	while (caller->innermost && caller->innermost->sp < sp) {
		if (caller->innermost->has_jumped)
			end_frame(t, caller, NULL);
		else
			caller_suspend(t->open, caller);
	}
}

/*
 * Make the thread's stack what it is outside a frame at sp.  The frames that it has just left may
 * be above that again, as when a signal's handler has run on a stack of its own.
 */
static void move_to(struct call_time *t, struct caller *caller, uint64_t sp)
{
	rise_to(t, caller, sp + 1);
	for (const struct open_call *last;
	     (last = TAILQ_FIRST(&caller->suspended)) && last->sp > sp &&
	     (!caller->innermost || last->sp < caller->innermost->sp);)
		caller_resume(caller, open_calls_take_suspended(t->open, last->key));
}

static void take_entry(struct call_time *t, const struct hit *hit, unsigned kind, uint64_t sp,
		       uint64_t key)
{
	uint16_t function = (uint16_t)probe_field(&hit->probe_event->probe.function, &hit->sample);
	struct open_call *outer = hit->caller->innermost;
	bool is_jump = outer && outer->sp == sp && outer->has_jumped && outer->jumps_to == function;

	uint64_t twins = is_jump ? outer->twins : 0;

	if (is_jump) {
		bool stays_within = outer->running == function;

		outer->has_jumped = false;
		outer->has_called_part |= kind & PD_PROBE_PART;
		outer->running = function;
		outer->key = key; /* only one of the two may clobber the saved registers */
		if (stays_within)
			return;
	} else {
		move_to(t, hit->caller, sp);
		twins =
		    open_calls_drop(t->open, key); /* or this frame's return would end that one */
		outer = hit->caller->innermost;
	}

	struct open_call *call = kind & PD_PROBE_TIMED ? push(t, hit, sp) : NULL;

	if (!call)
		return;
	call->key = key;
	call->twins = twins;
	call->return_address = probe_field(&hit->probe_event->probe.identity[0], &hit->sample);
	call->running = function;
	call->shares_frame = is_jump;
	call->has_called_part = kind & PD_PROBE_PART;
	call->is_silent = kind & PD_PROBE_PART && !is_jump && outer && outer->running == function &&
			  !outer->has_called_part;
	if (call->is_silent)
		outer->has_called_part = true;
}

/* Whether the frame that is being left is known.  It is then the thread's innermost. */
static bool find_frame(struct call_time *t, struct caller *caller, uint64_t sp, uint64_t key)
{
	const struct open_call *call = caller->innermost;

	while (call && call->sp < sp)
		call = call->outer;
	if (call && call->key == key) {
		rise_to(t, caller, sp);
		return caller->innermost;
	}

	struct open_call *frame = open_calls_take_suspended(t->open, key);

	if (frame) {
		move_to(t, caller, sp);
		caller_resume(caller, frame);
	}
	return frame;
}

/*
 * A call whose key a later one has taken was most likely left by an exception.  An empty frame
 * stands for such twins.  If that returns too, they are coroutines that cannot be told apart.
 */
static void take_return(struct call_time *t, const struct hit *hit)
{
	struct caller *caller = hit->caller;
	struct open_call twin = *caller->innermost, *rest;

	caller->has_twins |= !twin.probe_event;
	end_frame(t, caller, caller->has_twins && twin.twins ? NULL : &hit->sample);
	if (!twin.twins || !(rest = open_call_new(t->open, &(struct pd_record){ 0 })))
		return;
	rest->is_silent = true;
	rest->start = t->now;
	rest->sp = twin.sp;
	rest->key = twin.key;
	rest->twins = twin.twins - 1;
	caller_resume(caller, rest);
	caller_suspend(t->open, caller);
}

/*
 * Probes on a function's own exits.  Coroutines that copy their stacks, as greenlets do, have calls
 * at the same stack pointer, so the return address and the saved registers are part of the key.
 */
static void take_probe(struct call_time *t, const struct hit *hit)
{
	const struct probe_event *probe_event = hit->probe_event;
	const struct pd_sample *s = &hit->sample;
	unsigned kind = (unsigned)probe_field(&probe_event->probe.kind, s);
	uint64_t sp = probe_field(&probe_event->sp, s),
		 key = pd_hash(pd_hash(0, (uint32_t)s->pid), sp);

	for (size_t n = 0; n < PD_COUNT(probe_event->probe.identity); n++)
		key = pd_hash(key, probe_field(&probe_event->probe.identity[n], s));
	if (kind & PD_PROBE_ENTRY)
		take_entry(t, hit, probe_event->is_entry ? kind : kind & ~(unsigned)PD_PROBE_TIMED,
			   sp, key);
	if (!(kind & (PD_PROBE_RETURN | PD_PROBE_JUMP | PD_PROBE_NOT_TAKEN)))
		return;
	if (!find_frame(t, hit->caller, sp, key)) {
		if (kind & PD_PROBE_RETURN && kind & PD_PROBE_TIMED)
			count_lone_return(t, hit->caller);
	} else if (kind & PD_PROBE_RETURN) {
		take_return(t, hit);
	} else {
		hit->caller->innermost->has_jumped = kind & PD_PROBE_JUMP;
		hit->caller->innermost->jumps_to = (uint16_t)probe_field(&probe_event->probe.to, s);
	}
}

/* The kernel's return probes, which perf uses.  Their samples may have no stack pointer. */
static void take_return_probe(struct call_time *t, const struct hit *hit)
{
	struct caller *caller = hit->caller;
	const struct open_call *call = caller->innermost;
	uint64_t sp = probe_field(&hit->probe_event->sp, &hit->sample);

	if (hit->probe_event->is_entry) {
		size_t depth = 0;

		for (; call && depth < RETURN_PROBES_MAX; call = call->outer)
			depth++;
		/* Those that longjmp has left are known by their place on the stack. */
		for (bool is_full = depth == RETURN_PROBES_MAX;
		     is_full && caller->innermost && sp && caller->innermost->sp <= sp; depth--)
			caller_pop(t->open, caller, true);
		if (depth < RETURN_PROBES_MAX)
			push(t, hit, sp);
		else
			t->open->losses.amounts[PD_LOSS_UNPAIRED]++;
		return;
	}
	while (call && (call->probe_event->pair != hit->probe_event->pair ||
			(call->sp && sp && sp - call->sp > POPPED_MAX)))
		call = call->outer;
	if (!call) {
		count_lone_return(t, caller);
		return;
	}
	while (caller->innermost != call)
		caller_pop(t->open, caller, true);
	end_call(t, caller, &hit->sample);
}

static bool take_system_call(struct call_time *t, const struct hit *hit)
{
	struct caller *caller = hit->caller;
	struct open_call *call = caller->system_call;
	bool is_new = caller->is_new;
	uint64_t word;

	if (!pd_field_number(&hit->probe_event->number, &hit->sample.raw, &word))
		return false;

	int32_t number = (int32_t)word;

	caller->is_new = false;
	if (hit->probe_event->is_entry) {
		const struct caller *leader = caller_find(t->open, caller->pid);

		if (call)
			open_call_leave_out(t->open, call);
		call = caller->system_call = open_call_of(t, hit);
		if (call) {
			call->number = number;
			call->is_32_bit = (leader ? leader : caller)->is_32_bit;
		}
	} else if (call &&
		   (call->number == number || number == NUMBER_FORGOTTEN || call->left_program)) {
		call_time_put(t, call, caller->tid, &hit->sample);
		open_call_free(t->open, call);
		caller->system_call = NULL;
	} else if (!is_new && number != NUMBER_FORGOTTEN) {
		count_lone_return(
		    t, caller); /* a new thread's first return is that of its parent's call */
	}
	return true;
}

bool pairing_take(struct call_time *t, const struct hit *hit)
{
	if (hit->probe_event->kind == CALL_SYSTEM)
		return take_system_call(t, hit);
	if (hit->probe_event->probe.kind.kind)
		take_probe(t, hit);
	else
		take_return_probe(t, hit);
	return true;
}

void pairing_end_functions(struct call_time *t, struct caller *caller)
{
	while (caller->innermost) {
		if (caller->innermost->has_jumped)
			end_frame(t, caller, NULL);
		else
			caller_pop(t->open, caller, true);
	}
}
