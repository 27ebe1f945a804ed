/*
 * Where a thread has switched from one stack to another: at a signal, or where Go calls C.  The
 * signs of a switch are sought without unwinding, so one may be stale.  That only wastes bytes,
 * since pdhist follows the true frames.
 */
#pragma once

#include "common/record/sample.h"
#include "pdrecord/remote/thread.h"
#include "pdrecord/syntax/call_graph.h"

/* Bytes of a 64-bit thread's stack. */
struct stack_bytes {
	uint64_t address;
	const unsigned char *bytes;
	size_t size;
};

/* Where a thread is, or was. */
struct position {
	uint64_t sp;
	uint64_t g; /* the register in which Go keeps the goroutine, or 0 */
};

struct position stack_switch_sampled(const struct perf_event_attr *attr,
				     const struct pd_sample *sample);

/* Whether these bytes are of an alternate signal stack, and hold the interrupted context. */
bool stack_switch_find_signal(struct stack_bytes stack, struct position *interrupted);

struct c_call {
	uint64_t g, depth;
};

/* What may be Go's call of C, from *at on, which begins as 0 and is moved past it. */
bool stack_switch_next_call(struct stack_bytes stack, size_t *at, struct c_call *call);

/* The top of that goroutine's stack, if it is in that call now; else 0. */
uint64_t stack_switch_caller_top(struct remote_thread thread, struct c_call call);

/* The top of the stack, if the position is a goroutine's; else 0. */
uint64_t stack_switch_goroutine_top(struct remote_thread thread, struct position at);
