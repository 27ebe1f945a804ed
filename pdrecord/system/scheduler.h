/* What the recorder asks of the scheduler, and what the scheduler says about threads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* These three are for the calling thread. */
void scheduler_ask_priority(void);  /* lower the nice value by 10, if that is allowed */
bool scheduler_ask_real_time(void); /* the lowest such priority; false if the kernel refuses */
void scheduler_ask_slice(uint64_t nanoseconds); /* which has an effect from Linux 6.12 on */

enum { SHORTEST_SLICE = 100000 }; /* with which a thread preempts others as it wakes */

bool scheduler_is_real_time(int32_t tid);

/* A thread's own totals. */
struct scheduler_totals {
	uint64_t switches; /* how often it has left its CPU */
	uint64_t delay;	   /* nanoseconds in which it was ready to run and did not; or PD_NEVER */
};

int scheduler_open_totals(void); /* a descriptor for the calling thread, or -1, which will do */
struct scheduler_totals scheduler_read_totals(int fd);
