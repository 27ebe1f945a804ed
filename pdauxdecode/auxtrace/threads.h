/*
 * Which thread ran on each CPU at each time, and which process each thread belongs to.  A trace
 * names at most the thread, so the rest comes from side-band records.
 */
#pragma once

#include "common/base/map.h"
#include "common/record/meta.h"

/* A thread was switched in, and has the CPU until the next one is. */
struct switch_in {
	uint64_t since;
	int32_t pid, tid; /* -1 if not known */
};

struct switch_log {			/* of one CPU */
	PD_ARRAY(struct switch_in) all; /* in time order */
	size_t current; /* the last that threads_running() gave; earlier ones may be dropped */
};

struct threads {	      /* zero it to begin */
	struct pd_map owners; /* by tid */
	PD_ARRAY(struct switch_log) cpus;
};

void threads_learn_pid(struct threads *threads, int32_t tid, int32_t pid, uint64_t time);

/* Learn from a switch or ITRACE_START record, and ignore any other. */
void threads_learn_switch(struct threads *threads, const struct pd_record *rec,
			  const struct pd_sample *trailer);

/* The process that had the thread at that time.  An unknown thread is its own process. */
int32_t threads_pid(const struct threads *threads, int32_t tid, uint64_t time);

/* The thread that had the CPU at that time.  The times asked for one CPU must not fall. */
struct switch_in threads_running(struct threads *threads, int32_t cpu, uint64_t time);

/* Whether the thread was switched in between those times, on a CPU not yet decoded that far. */
bool threads_ran_undecoded(const struct threads *threads, int32_t tid, uint64_t after,
			   uint64_t before);

void threads_free(struct threads *threads);
