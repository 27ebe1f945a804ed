/* The event offcpu-time: its declaration and its samples.  See pd-stream(5). */
#pragma once

#include "pdinject/sink.h"

struct off_cpu {
	struct perf_event_attr attr;
	uint64_t id;
	const struct pd_event *source;	/* whose samples are taken at switches, or NULL */
	const struct pd_event *blocked; /* whose samples were read from blocked threads, or NULL */
	struct pd_buffer record, priv;
};

/* A copy of a sample of one of those two.  Zero it to begin, and free(sample.data) to end. */
struct wait_stack {
	const struct pd_event *event;
	struct pd_buffer sample;
};

struct wait {
	int32_t pid, tid, cpu;
	uint64_t start, end;
	bool preempted;
	bool was_runnable; /* as PD_MISC_RUNNABLE says */
	bool whole;	   /* and not what is left of one after lost records */
};

/* Whether the recording has switch records, and does not have the event yet. */
bool off_cpu_is_wanted(const struct pd_meta *meta);

/*
 * Add the event to the output.  `added` has the sample fields that the output's
 * other events have gained.  To end, free the data of its buffers.
 */
struct off_cpu off_cpu_declare(const struct pd_reader *in, uint64_t added, const struct sink *next);

/* For both, place may be NULL.  The result is lent until the next call. */
struct pd_record off_cpu_sample(struct off_cpu *event, const struct wait *wait,
				const struct wait_stack *stack);

/* The private record for a wait that goes on.  struct pd_open_wait explains the last two. */
struct pd_record off_cpu_announcement(struct off_cpu *event, const struct wait *wait,
				      const struct wait_stack *stack, uint64_t certain,
				      uint64_t lost);
