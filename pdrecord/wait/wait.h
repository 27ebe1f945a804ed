/* What is held for a thread's wait, until it is known whether the wait keeps its stack. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "pdrecord/remote_reader/reading.h"
#include "pdrecord/step/step.h"
#include "pdrecord/system/rate_limit.h"

enum { WAIT_PASS = 3 * PD_MILLISECOND }; /* between passes, while threads may have to be read */

/* Each thread that is recorded has one, until it exits. */
struct wait {
	struct task *task;
	uint64_t since; /* when it left its CPU; 0 while it runs */
	bool is_preempted;
	bool was_found_asleep; /* at the start, and no record has said otherwise yet */
	size_t pending;	       /* 1 more than its place among the undecided waits, or 0 */

	struct pd_buffer sample;   /* with its stack, or empty */
	const struct event *event; /* of that */
	bool is_read;		   /* there is nothing more to read of it */
	struct reading *reading;   /* or NULL */
	uint64_t read_until;	   /* what was read holds only if it waited until then; or 0 */
	uint64_t runnable_at;	   /* when it was seen to be woken; or 0 */

	struct pd_buffer wakeup; /* the records of its waker, if any */
	uint64_t woken;

	/* Sets of pd_wait_class(). */
	uint64_t kept;	   /* with a stack in the stream */
	uint64_t served;   /* with a whole one */
	uint64_t unserved; /* waiting for one */
};

/* Write the records of a wait's waker, if it has any. */
void wait_put_wakeup(struct capture *c, struct wait *wait);

/* blocked.c */

struct blocked_reader { /* zero it to begin */
	struct reading_cache *cache;
	uint64_t denied;      /* waits that have no stack for that reason */
	int32_t first_denied; /* a pid */
	bool has_met_runnable;
};

/*
 * /proc has no stack for a thread that is woken and waits for a CPU.  Such waits are unlike the
 * others of their length, so once one is met, sampled waits are looked at too, to find its like.
 */
bool blocked_wants_look(const struct blocked_reader *b, const struct wait *wait);

/*
 * Give the wait all that it lacks: a sample of the event "blocked" if the kernel took none, and a
 * reading.  The caller must show that the thread waited until its read_until.
 */
void blocked_read(struct blocked_reader *b, struct capture *c, struct wait *wait);
void blocked_reader_finish(struct blocked_reader *b); /* warns of what failed */

/* duty_cycle.c */

/*
 * Open or close a window, so that the event runs for one in so many parts of the time.  Gives the
 * time until the next call, or 0 if the event now stays on.
 */
uint64_t duty_cycle_advance(const struct counters *set, struct event *event, uint64_t parts);

/* stack_rate_limit.c */

/* For a wait that has just ended.  `is_first`: no stack has been kept that could stand for it. */
bool stack_rate_limit_keeps(const struct rate_limit *limit, uint64_t end, uint64_t length,
			    bool is_first);
void stack_rate_limit_spend(struct rate_limit *limit, uint64_t end,
			    size_t bytes); /* if it was kept */
