/*
 * The calls that have begun and have not returned.
 *
 * A thread's calls form a stack.  If the thread turns up above one of them, either longjmp or an
 * exception has left that call, or it belongs to a coroutine that will be resumed.  Nothing tells
 * which, so it is kept as suspended, until it returns or its memory is needed.
 */
#pragma once

#include <sys/queue.h>

#include "common/base/map.h"
#include "common/record/loss_counters.h"
#include "pdinject/call/probe_events.h"

struct open_call {
	struct open_call *outer; /* the next on its thread's stack; or the next spare */
	bool shares_frame;	 /* the outer one has jumped to it, and ends with it */
	bool is_silent;		 /* it is the rest of the outer one, and gets no sample */

	/* Of the frame.  These count only in the innermost of the calls that share it. */
	uint64_t sp;		    /* or 0 */
	uint64_t key;		    /* a hash of what is the same at the entry and the exit */
	uint16_t running, jumps_to; /* functions, as the probes number them */
	bool has_jumped, has_called_part;
	uint64_t twins; /* earlier calls with that key, which may have been left or be open still */
	struct caller *owner; /* while it is suspended, unless that thread has ended */
	TAILQ_ENTRY(open_call) suspended, of_owner;

	const struct probe_event *probe_event;
	const struct pd_event *event;
	int32_t number;		 /* of a system call */
	uint64_t function;	 /* its address */
	uint64_t return_address; /* or 0 */
	uint64_t start;
	uint64_t lost_records;	    /* by the time it began */
	uint64_t nested, recursive; /* the time in calls within it, and in those of its function */
	uint64_t handed_on;	    /* the part of `nested` that an outer call has been given */
	uint64_t excluded;	    /* the nanoseconds of it that the remote reader took */
	uint64_t resumed;	    /* when it began, or when the remote reader last finished */
	bool is_32_bit, left_program; /* the latter if it has run another since */
	struct pd_buffer entry;	      /* its sample */
	struct pd_buffer frames;      /* its PD_PRIVATE_NAMED_FRAMES, if it has one */
};

struct caller {
	int32_t pid, tid;
	bool is_32_bit;		 /* its process's first thread knows best */
	bool is_new;		 /* it has begun, or run a program, since its last system call */
	struct pd_buffer frames; /* its last PD_PRIVATE_NAMED_FRAMES */
	struct open_call *innermost, *system_call;
	TAILQ_HEAD(, open_call) suspended; /* the latest first */
	size_t inherited; /* the calls of its parent that a new process will return from */
	bool has_twins;	  /* a return has shown that it runs coroutines on copies of one stack */
};

struct open_calls {
	struct pd_map callers;		   /* by tid */
	struct pd_map by_key;		   /* the suspended frames */
	TAILQ_HEAD(, open_call) suspended; /* the oldest first */
	struct open_call *spares;
	size_t bytes, suspended_bytes;
	const uint64_t *lost_records;	/* the number of records that were lost so far */
	struct pd_loss_counters losses; /* where the calls that are left out are counted */
};

void open_calls_init(struct open_calls *all, const uint64_t *lost_records);
void open_calls_free(struct open_calls *all); /* once no call is open */

static inline struct caller *caller_find(const struct open_calls *all, int32_t tid) /* or NULL */
{
	return pd_map_get(&all->callers, (uint32_t)tid);
}

struct caller *caller_get(struct open_calls *all, int32_t pid, int32_t tid);
void caller_remove(struct open_calls *all, struct caller *caller); /* it leaves out its calls */

/* For the caller to put in place.  NULL, and it is counted, if too much memory is in use. */
struct open_call *open_call_new(struct open_calls *all, const struct pd_record *entry);
void open_call_free(struct open_calls *all, struct open_call *call);
void open_call_leave_out(struct open_calls *all, struct open_call *call); /* count and free it */

/* Take the innermost call off the stack.  Its nested time goes to the next. */
void caller_pop(struct open_calls *all, struct caller *caller, bool is_left_out);

void caller_suspend(struct open_calls *all, struct caller *caller); /* its innermost frame */
struct open_call *open_calls_take_suspended(struct open_calls *all, uint64_t key); /* or NULL */
void caller_resume(struct caller *caller, struct open_call *frame); /* which was taken */
/* Leave out the suspended frame with that key.  Gives the number of calls that had the key. */
uint64_t open_calls_drop(struct open_calls *all, uint64_t key);
void open_calls_drop_suspended(struct open_calls *all);
