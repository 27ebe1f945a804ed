/* What an event's period means. */
#pragma once

#include "common/record/meta.h"

/* Histograms have these numbers.  With any but the first, the period is nanoseconds. */
enum pd_timing {
	PD_TIMING_NONE,
	PD_TIMING_CLOCK, /* of running, since the last sample */
	PD_TIMING_WAIT,	 /* of one wait, which ended at the sample's time */
	PD_TIMING_WALL,	 /* the sum of those two */
	PD_TIMING_CALL,	 /* of one call, which returned at the sample's time */
	PD_TIMINGS,
};

/* Whether each sample is one thing that took so long.  A clock's period is only its rate. */
static inline bool pd_is_duration(enum pd_timing timing)
{
	return timing == PD_TIMING_WAIT || timing == PD_TIMING_CALL;
}

/* Whether an event's rows can have distributions.  Those of wall time are of its waits. */
static inline bool pd_has_durations(enum pd_timing timing)
{
	return pd_is_duration(timing) || timing == PD_TIMING_WALL;
}

/* The event of waits.  Its samples may have SWITCH_OUT_PREEMPT. */
#define PD_OFF_CPU_EVENT "offcpu-time"
#define PD_WALL_EVENT "wall-time"
#define PD_CALL_EVENT "call-time"
#define PD_SYSCALL_EVENT "syscall-time"

/* The events that calls are made from.  A probe's return has its name and the suffix. */
#define PD_SYSTEM_ENTRY "raw_syscalls:sys_enter"
#define PD_SYSTEM_RETURN "raw_syscalls:sys_exit"
#define PD_RETURN_SUFFIX "__return"

/* The type of the KSYMBOL records that name system calls, at made-up addresses. */
enum { PD_KSYMBOL_SYSTEM_CALL = 0x7064 };

/* The ids of two events that pdrecord --off-cpu makes up; see pd-stream(5). */
#define PD_BLOCKED_ID UINT64_C(0x7064726563000001)
#define PD_WAKER_ID UINT64_C(0x7064726563000002)

enum {
	PD_LONG_WAIT = 10000000,   /* nanoseconds, from which a wait has its own stack */
	PD_EARLY_WAKEUP = 1000000, /* how long before its thread has left a wakeup may come */
	PD_READER_SLACK = 50000,   /* what a thread needs to come back after the remote reader */
	PD_MISC_BORROWS = 1 << 15, /* in a wait with no stack: one like it may stand for it */
	/* In a wait, and the switch that ends it: the thread was seen to be queued for a CPU. */
	PD_MISC_RUNNABLE = 1 << 12,
};

/* Waits are alike if they are of one thread and have one class, which is below 128. */
static inline unsigned pd_wait_class(uint64_t length, bool preempted)
{
	return 2 * (unsigned)(63 - __builtin_clzll(length >> 10 | 1)) + preempted;
}

static inline bool pd_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* This may have to look up the event's name, so it is not for each sample. */
enum pd_timing pd_event_timing(const struct pd_meta *meta, const struct pd_event *event);

/* Of an event that a stage makes, since only its name marks it; else PD_TIMING_NONE. */
enum pd_timing pd_timing_of_name(const char *name);
