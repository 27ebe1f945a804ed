/*
 * The kernel takes its events from a task that execs a program that the user may not look into.
 * It gives no word of that but an EXIT record right after the exec, before anything is mapped.
 * Zero it to begin.
 */
#pragma once

#include "common/record/meta.h"

struct task_step {
	uint64_t time;
	uint32_t type; /* COMM, MMAP2 or EXIT */
	int32_t tid;
	char comm[16];
};

struct execs {
	PD_ARRAY(struct task_step) steps;    /* which another CPU's records may yet precede */
	PD_ARRAY(struct task_step) unmapped; /* execs that nothing has followed */
	uint64_t latest, settled;
	uint64_t lost_until; /* records before this time may be missing */
	uint64_t escaped;
};

void execs_note(struct execs *e, const struct pd_meta *meta, const struct pd_record *rec);

/* Warn of the first program that has escaped. */
void execs_end_round(struct execs *e);

/* Likewise, and say how many there were.  unsure: the last records may be missing.  Frees all. */
void execs_finish(struct execs *e, bool unsure);
