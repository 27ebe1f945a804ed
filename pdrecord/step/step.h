/*
 * The steps that records go through between the rings and the output.  A pass merges the rings in
 * time order, parses each record once, and shows it to each step in turn.  capture/pipeline.c has
 * the list, from which the steps that no flag needs are left out.
 */
#pragma once

#include "common/record/loss_counters.h"
#include "pdrecord/counter/buffers.h"
#include "pdrecord/counter/sample_clock.h"
#include "pdrecord/output/batch.h"
#include "pdrecord/step/tasks.h"

/* A record on its way.  All of it is lent. */
struct item {
	struct pd_record rec;
	struct pd_sample fields; /* of a sample, or of another record's trailer */
	const struct event *event;
	const struct pd_event *layout; /* the same event, as a reader of the stream sees it */
	struct cpu_buffer *buffer;     /* NULL if it describes a task that was running already */
	struct task *task;	       /* as tasks_follow() gives it */
	const struct reading *reading; /* what the remote reader has for a sample, or NULL */
};

/* What the steps share.  It borrows the first part. */
struct capture {
	const struct options *opt;
	const struct event_list *events;
	struct target *target;
	const struct counters *set;
	const struct buffers *buffers;
	const struct sample_clock *clock;

	struct pd_meta meta;
	struct tasks tasks;
	struct batch batch;
	struct pd_loss_counters losses; /* the totals so far */
	uint64_t filtered;		/* samples that --filter has rejected */
	struct remote_reader *reader;	/* NULL if threads are not read, and then so is: */
	struct readings *readings;

	/* Times are by the samples' clock. */
	uint64_t time;		/* up to which the records have been taken */
	uint64_t overflow_time; /* the latest at which a record other than a sample may be lost */
	uint64_t segment;	/* under --last, no record may need one of an earlier segment */
	bool is_last_pass;
	bool are_switch_samples_scarce; /* as other processes switch so often */
	bool has_no_tasks;		/* the chosen ones have all ended */
	struct id_set undescribed; /* processes whose records were lost, to be read from /proc */
};

/* Any function but `open` may be NULL. */
struct step {
	/* The step's state, or NULL if the recording does not need it. */
	void *(*open)(struct capture *c);

	/* False if the record is to go no further. */
	bool (*take_sample)(struct capture *c, void *state, struct item *item);
	bool (*take_other)(struct capture *c, void *state, struct item *item);

	/* Gives the time at which the next pass is due, by pd_clock_now(); or PD_NEVER. */
	uint64_t (*end_pass)(struct capture *c, void *state);

	/* The first event has been switched on or off, and all records until then were taken. */
	void (*toggle)(struct capture *c, void *state, bool is_on);

	void (*forget)(struct capture *c, void *state, struct task *task); /* free its part */

	/* Warn of what went wrong, and free the state.  With no such function, free() does. */
	void (*close)(struct capture *c, void *state);
};

static inline void *step_without_state(void) /* for `open` to give */
{
	return pd_alloc(1, 1);
}

/* Each is a file, which says what it is for. */
extern const struct step switch_rate_step, thinning_step, task_filter_step, duplicates_step,
    filter_step, processes_step, readings_step, wakers_step, waits_step, system_calls_step,
    entry_callchain_step, privileged_exec_step, runtime_flags_step, cmdlines_step,
    thread_counts_step, accounting_step;

static inline const struct pd_event *capture_layout(const struct capture *c,
						    const struct event *event)
{
	return c->meta.events.items[event->index];
}
