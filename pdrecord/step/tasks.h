/*
 * The one table of tasks, which all steps share.  It is as of the record at hand.  A task that has
 * exited is kept for a while, as the kernel still samples and switches it.
 */
#pragma once

#include <sys/queue.h>

#include "common/base/map.h"
#include "common/record/record.h"
#include "pdrecord/system/proc.h"

/* A process, since its last exec. */
struct process {
	int32_t pid;
	size_t tasks;	/* that the table has */
	bool is_chosen; /* to be kept from whole CPUs, with all that it starts */
	bool has_flags; /* see runtime_flags.c */
	bool is_32_bit; /* see system_calls.c */

	/* See reader/processes.c. */
	struct found_runtime *runtime; /* or NULL */
	bool is_listed, was_sampled;
	uint8_t presence; /* the last search's enum runtime_presence */
};

struct task {
	int32_t tid;
	struct process *process;
	char comm[COMM_SIZE]; /* empty until a record names it */
	bool is_chosen;	      /* by itself, without what it starts */
	bool has_exited;
	uint64_t known_since; /* the time of its FORK record, or of its description; or 0 */
	uint64_t last_seen;
	TAILQ_ENTRY(task) exited;

	/* Each of the rest belongs to one step, and is 0 until that needs it. */
	uint64_t exec_time;	       /* escapes.c */
	uint64_t reader_left;	       /* readings.c */
	struct written_stack *written; /* likewise */
	struct first_ids *first_ids;   /* duplicates.c */
	uint8_t system_call;	       /* system_calls.c */
	struct wait *wait;	       /* waits.c */
};

struct tasks {
	struct pd_map by_tid;
	TAILQ_HEAD(, task) exited;			  /* by last_seen */
	void (*forget)(void *context, struct task *task); /* called before a task is freed */
	void *context;
};

void tasks_init(struct tasks *tasks, void (*forget)(void *context, struct task *task),
		void *context);
void tasks_free(struct tasks *tasks);

static inline struct task *tasks_find(const struct tasks *tasks, int32_t tid) /* or NULL */
{
	return pd_map_get(&tasks->by_tid, (uint32_t)tid);
}

struct task *tasks_get(struct tasks *tasks, int32_t pid, int32_t tid); /* adds it if need be */

/*
 * Take in a kernel record of that thread and time, and give its task.  For FORK, that is the new
 * one.  NULL for a process that is not in the table, unless `adds`; and for the idle task.
 */
struct task *tasks_follow(struct tasks *tasks, const struct pd_record *rec, int32_t pid,
			  int32_t tid, uint64_t time, bool adds);
void tasks_expire(struct tasks *tasks, uint64_t now); /* those that exited long ago */

static inline bool task_is_chosen(const struct task *task)
{
	return task && (task->is_chosen || task->process->is_chosen);
}

static inline bool record_is_exec(const struct pd_record *rec)
{
	return rec->type == PERF_RECORD_COMM && rec->misc & PERF_RECORD_MISC_COMM_EXEC;
}

static inline bool record_is_switch(const struct pd_record *rec)
{
	return rec->type == PERF_RECORD_SWITCH || rec->type == PERF_RECORD_SWITCH_CPU_WIDE;
}
