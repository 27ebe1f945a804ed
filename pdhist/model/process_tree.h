/* Every process of a recording, living or dead, with its parent, lifetime and CPU time. */
#pragma once

#include "common/base/map.h"
#include "common/stream/order.h"

struct process_info {
	int32_t pid;
	uint32_t parent;     /* a number; 0 is the root, which stands for no process */
	uint64_t start, end; /* 0 if it began before the recording, or has not exited */
	uint32_t threads;    /* how many are known to be alive */
	uint32_t earlier;    /* the process that had its pid before, or 0 */
	uint64_t exec_time;
	uint64_t cpu; /* nanoseconds */
	char *comm, *cmdline;
};

struct process_tree {
	PD_ARRAY(struct process_info) processes; /* a parent comes before its children */
	uint64_t first, last;			 /* the times of the first and last records */
	const struct pd_event *timer;		 /* whose samples give the CPU times, or NULL */

	struct pd_map latest; /* by pid: a uint32_t, the number of the last process that had it */
	PD_ARRAY(struct pending_cmdline) cmdlines;
};

/* Read the recording to its end.  Damage is reported through in. */
void process_tree_read(struct process_tree *l, struct pd_reader *in);
void process_tree_free(struct process_tree *l);
