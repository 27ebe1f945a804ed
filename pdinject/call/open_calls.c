#include "pdinject/call/open_calls.h"

#include <stdlib.h>

enum { OPEN_BYTES_MAX = 256 << 20, SUSPENDED_BYTES_MAX = 64 << 20 };

void open_calls_init(struct open_calls *all, const uint64_t *lost_records)
{
	*all = (struct open_calls){ .lost_records = lost_records };
	TAILQ_INIT(&all->suspended);
}

static void free_caller(void *caller)
{
	free(((struct caller *)caller)->frames.data);
	free(caller);
}

void open_calls_free(struct open_calls *all)
{
	for (struct open_call *call; (call = all->spares); free(call)) {
		all->spares = call->outer;
		free(call->entry.data);
		free(call->frames.data);
	}
	pd_map_free(&all->callers, free_caller);
	pd_map_free(&all->by_key, NULL);
}

struct caller *caller_get(struct open_calls *all, int32_t pid, int32_t tid)
{
	struct caller *caller = caller_find(all, tid);

	if (!caller) {
		caller = pd_alloc(1, sizeof(*caller));
		caller->tid = tid;
		TAILQ_INIT(&caller->suspended);
		pd_map_set(&all->callers, (uint32_t)tid, caller);
	}
	caller->pid = pid;
	return caller;
}

void caller_remove(struct open_calls *all, struct caller *caller)
{
	if (caller->system_call)
		open_call_leave_out(all, caller->system_call);
	while (caller->innermost)
		caller_pop(all, caller, true);
	for (struct open_call *call = TAILQ_FIRST(&caller->suspended); call;
	     call = TAILQ_NEXT(call, of_owner))
		call->owner = NULL;
	free_caller(pd_map_set(&all->callers, (uint32_t)caller->tid, NULL));
}

static size_t size_of(const struct open_call *call)
{
	return sizeof(*call) + call->entry.size;
}

struct open_call *open_call_new(struct open_calls *all, const struct pd_record *entry)
{

	if (all->bytes > OPEN_BYTES_MAX) {
		all->losses.amounts[PD_LOSS_UNPAIRED]++;
		return NULL;
	}

	struct open_call *call = all->spares ? all->spares : pd_alloc(1, sizeof(*call));

	all->spares = call->outer;
	explicit_bzero(call, offsetof(struct open_call, entry));
	call->lost_records = *all->lost_records;
	call->entry.size = call->frames.size = 0;
	pd_put(&call->entry, entry->data, entry->size);
	all->bytes += size_of(call);
	return call;
}

void open_call_free(struct open_calls *all, struct open_call *call)
{
	all->bytes -= size_of(call);
	call->outer = all->spares;
	all->spares = call;
}

void open_call_leave_out(struct open_calls *all, struct open_call *call)
{
	all->losses.amounts[call->lost_records != *all->lost_records ? PD_LOSS_CALLS_LOST
								     : PD_LOSS_UNPAIRED] +=
	    !call->is_silent;
	open_call_free(all, call);
}

static void hand_on_nested(struct open_call *call)
{
	if (call->outer && call->nested > call->handed_on) {
		call->outer->nested += call->nested - call->handed_on;
		call->handed_on = call->nested;
	}
}

void caller_pop(struct open_calls *all, struct caller *caller, bool is_left_out)
{
	struct open_call *call = caller->innermost;

	caller->innermost = call->outer;
	hand_on_nested(call);
	(is_left_out ? open_call_leave_out : open_call_free)(all, call);
}

struct open_call *open_calls_take_suspended(struct open_calls *all, uint64_t key)
{
	struct open_call *frame = pd_map_get(&all->by_key, key);

	if (!frame)
		return NULL;
	TAILQ_REMOVE(&all->suspended, frame, suspended);
	pd_map_set(&all->by_key, key, NULL);
	if (frame->owner)
		TAILQ_REMOVE(&frame->owner->suspended, frame, of_owner);
	for (const struct open_call *call = frame; call; call = call->outer)
		all->suspended_bytes -= size_of(call);
	return frame;
}

uint64_t open_calls_drop(struct open_calls *all, uint64_t key)
{
	struct open_call *frame = open_calls_take_suspended(all, key);
	uint64_t twins = frame ? frame->twins + 1 : 0;

	for (struct open_call *outer; frame; frame = outer) {
		outer = frame->outer;
		open_call_leave_out(all, frame);
	}
	return twins;
}

void caller_suspend(struct open_calls *all, struct caller *caller)
{
	struct open_call *frame = caller->innermost, *call = frame;

	open_calls_drop(all, frame->key);
	for (;; call = call->outer) {
		all->suspended_bytes += size_of(call);
		hand_on_nested(call);
		if (!call->shares_frame)
			break;
	}
	caller->innermost = call->outer;
	call->outer = NULL;
	frame->owner = frame->probe_event ? caller : NULL;
	if (frame->owner)
		TAILQ_INSERT_HEAD(&caller->suspended, frame, of_owner);
	pd_map_set(&all->by_key, frame->key, frame);
	TAILQ_INSERT_TAIL(&all->suspended, frame, suspended);
	while (all->suspended_bytes > SUSPENDED_BYTES_MAX)
		open_calls_drop(all, TAILQ_FIRST(&all->suspended)->key);
}

void caller_resume(struct caller *caller, struct open_call *frame)
{
	struct open_call *last = frame;

	while (last->outer)
		last = last->outer;
	last->outer = caller->innermost;
	caller->innermost = frame;
}

void open_calls_drop_suspended(struct open_calls *all)
{
	while (!TAILQ_EMPTY(&all->suspended))
		open_calls_drop(all, TAILQ_FIRST(&all->suspended)->key);
}
