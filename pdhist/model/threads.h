/* Threads, their names, and the processes that they share. */
#pragma once

#include <sys/queue.h>

#include "common/binary/jit_code.h"
#include "common/record/sideband.h"
#include "pdhist/model/address_space.h"
#include "pdhist/model/deep_stack.h"
#include "pdhist/model/runtime_frames.h"

struct process {
	struct pd_map_id perf_map; /* for the generated code that it maps from now on */
	unsigned runtime_flags;
	int32_t pid;
	uint32_t threads;
	struct address_space *space;
	/* The code of the files mapped since its exec, even where memory now covers it. */
	struct address_space *code;
};

struct thread {
	int32_t tid;
	bool exited;
	int32_t creator;  /* the process that started it */
	uint64_t started; /* 0 if that was not recorded */
	char *comm;	  /* NULL until a record names it */
	struct thread_frames frames;
	struct deep_stack *deep; /* its latest deep stack, or NULL */
	struct process *process;
	TAILQ_ENTRY(thread) exit_link;
};

/*
 * Samples still follow a thread's EXIT, so it is forgotten only after thousands of others have
 * exited too.  A thread is lent until the next call that takes a record.
 */
struct threads {
	struct pd_map by_tid;
	size_t exited, exited_max;
	TAILQ_HEAD(, thread) exit_queue;
	struct address_space *empty;
	struct runtime_functions functions;
};

void threads_init(struct threads *threads);
void threads_free(struct threads *threads);

/* Find a thread, or add it if it is new. */
struct thread *threads_get(struct threads *threads, int32_t pid, int32_t tid);
void threads_comm(struct threads *threads, const struct pd_comm *comm, bool exec);
void threads_fork(struct threads *threads, const struct pd_task *task, bool copy_maps);
void threads_exit(struct threads *threads, const struct pd_task *task);

/* Apply a private record with a runtime's flags or perf map.  False if it is malformed. */
bool threads_runtime(struct threads *threads, struct pd_private priv);
