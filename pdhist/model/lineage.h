/* Every process of a recording, living or dead: who began it, when, and what it cost. */
#pragma once

#include "common/stream/order.h"

struct life {
	int32_t pid;
	uint32_t parent;     /* a number; 0 is the root, which stands for no process */
	uint64_t start, end; /* start is 0 if it was before the recording, and end until it exits */
	uint32_t threads;    /* that are known to live */
	uint32_t earlier;    /* the process that had its pid before, or 0 */
	uint64_t exec_time;
	uint64_t cpu; /* nanoseconds */
	char *comm, *cmdline;
};

struct lineage {
	PD_ARRAY(struct life) lives;  /* a parent comes before its children */
	uint64_t first, last;	      /* the times of the records */
	const struct pd_event *timer; /* whose samples give the CPU times, or NULL */

	PD_ARRAY(uint32_t) latest; /* for each pid, the last life that had it */
	struct pd_index index;
	PD_ARRAY(struct noted_cmdline) cmdlines;
};

/* Read the recording to its end.  Damage is reported through in. */
void lineage_read(struct lineage *l, struct pd_reader *in);
void lineage_free(struct lineage *l);
