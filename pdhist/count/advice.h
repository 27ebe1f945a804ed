/* Warnings for when many samples lack a name or callers.  Each gives the cause and the cure. */
#pragma once

#include "pdhist/frame/symbolizer.h"

enum cause {
	CAUSE_ABSENT_FILE,
	CAUSE_JITDUMP,
	CAUSE_JAVA,
	CAUSE_NODE,
	CAUSE_OTHER_JIT,
	CAUSE_PYTHON,
	CAUSE_NO_FRAME_POINTERS,
	CAUSE_JIT_FRAME_POINTERS,
	CAUSE_GOROUTINE,
	CAUSE_SIGNAL_STACK,
	CAUSE_LOST_REGISTER,
	CAUSE_RUNTIME_FRAME,
	CAUSE_RED_ZONE,
	CAUSE_WRONG_TABLE,
	CAUSE_NO_TABLE,
	CAUSE_CUT_IN_JIT,
	CAUSE_SMALL_DUMP,
	CAUSE_DEEP_CHAIN,
	CAUSES,
};

struct tally {
	uint64_t samples;
	double discount; /* short waits are many and weigh little, so they count by their time */
};

struct advice { /* zero it to begin */
	struct tally all, affected[CAUSES];
	char *absent_path; /* of the absent file with the most samples */
	uint64_t absent_most;
	bool several_absent;
	unsigned runtime_flags;		 /* of all the processes with generated code */
	bool has_deep_stacks;		 /* the recorder read stacks beyond the dumps */
	uint64_t dump_size, chain_limit; /* of the events whose stacks were cut */
	uint64_t times[PD_WAITING + 1], stackless[PD_WAITING + 1]; /* nanoseconds, by state */
	bool reads_blocked; /* the recorder read the stacks of blocked threads */
	bool samples_switches, sought_python, sought_java, sought_node; /* the recorder did these */
	struct pd_loss_counters losses; /* of the whole recording; the caller sets them */
};

/* Count the causes in the symbolizer's histogram.  Call it after symbolizer_finish(). */
void advice_gather(struct advice *advice, const struct symbolizer *symbolizer, bool whole_stacks);

/* Warn of each cause that affects enough samples, and free what advice holds. */
void advice_give(struct advice *advice);
