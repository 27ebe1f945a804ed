#include "pdhist/model/threads.h"

#include <stdlib.h>

enum { EXITED_MAX = 8192 };

void threads_init(struct threads *threads)
{
	*threads = (struct threads){ .exited_max = EXITED_MAX, .empty = space_new() };
	TAILQ_INIT(&threads->exit_queue);
	threads_comm(threads, &(struct pd_comm){ .comm = "swapper" }, false);
}

static struct thread *find(const struct threads *threads, int32_t tid)
{
	return pd_map_get(&threads->by_tid, (uint32_t)tid);
}

static void unmark_exited(struct threads *threads, struct thread *thread)
{
	if (!thread->exited)
		return;
	TAILQ_REMOVE(&threads->exit_queue, thread, exit_link);
	thread->exited = false;
	threads->exited--;
}

static void thread_free(void *item)
{
	struct thread *thread = item;

	if (!--thread->process->threads) {
		space_release(thread->process->space);
		space_release(thread->process->code);
		free(thread->process);
	}
	pd_runtime_stack_free(&thread->frames.stack);
	deep_stack_free(thread->deep);
	free(thread->comm);
	free(thread);
}

/* Give tid to another thread, or to none if that is NULL, and free the thread that had it. */
static void replace(struct threads *threads, int32_t tid, struct thread *thread)
{
	struct thread *old = pd_map_set(&threads->by_tid, (uint32_t)tid, thread);

	if (!old)
		return;
	unmark_exited(threads, old);
	thread_free(old);
}

void threads_free(struct threads *threads)
{
	pd_map_free(&threads->by_tid, thread_free);
	space_release(threads->empty);
	runtime_functions_free(&threads->functions);
}

/* Add a thread, replacing any other with that tid. */
static struct thread *add(struct threads *threads, int32_t tid, struct process *process)
{
	struct thread *thread = pd_alloc(1, sizeof(*thread));

	thread->tid = tid;
	thread->process = process;
	process->threads++;
	replace(threads, tid, thread);
	return thread;
}

/* A process with its parent's mappings, or with none if parent is NULL. */
static struct process *process_new(struct threads *threads, int32_t pid,
				   const struct process *parent)
{
	struct process *process = pd_alloc(1, sizeof(*process));

	*process = (struct process){ .pid = pid,
				     .space = space_share(parent ? parent->space : threads->empty),
				     .code = space_share(parent ? parent->code : threads->empty) };
	return process;
}

/* A process is found through its main thread. */
static struct process *process_get(struct threads *threads, int32_t pid)
{
	struct thread *leader = find(threads, pid);

	return (leader ? leader : add(threads, pid, process_new(threads, pid, NULL)))->process;
}

struct thread *threads_get(struct threads *threads, int32_t pid, int32_t tid)
{
	struct thread *thread = find(threads, tid);

	if (thread)
		return thread;
	if (pid == tid || pid == -1)
		return add(threads, tid, process_new(threads, tid, NULL));
	return add(threads, tid, process_get(threads, pid));
}

void threads_comm(struct threads *threads, const struct pd_comm *comm, bool exec)
{
	struct thread *thread = threads_get(threads, comm->pid, comm->tid);

	unmark_exited(threads, thread); /* a thread that execs takes over its dead leader's tid */
	free(thread->comm);
	thread->comm = pd_strdup(comm->comm);
	if (exec) {
		thread->process->perf_map = (struct pd_map_id){ 0 };
		thread->process->runtime_flags = 0;
		space_release(thread->process->code);
		thread->process->code = space_share(threads->empty);
	}
}

void threads_fork(struct threads *threads, const struct pd_task *task, bool copy_maps)
{
	const struct thread *parent = threads_get(threads, task->ppid, task->ptid);
	char *comm = parent->comm ? pd_strdup(parent->comm) : NULL;
	struct process *process;

	if (task->pid == task->tid && task->pid != task->ppid)
		process = process_new(threads, task->pid, copy_maps ? parent->process : NULL);
	else
		process = process_get(threads, task->pid);

	struct thread *thread = add(threads, task->tid, process);

	thread->comm = comm;
	thread->creator = task->ppid;
	thread->started = task->time;
}

static void mark_exited(struct threads *threads, struct thread *thread)
{
	unmark_exited(threads, thread);
	TAILQ_INSERT_TAIL(&threads->exit_queue, thread, exit_link);
	thread->exited = true;
	threads->exited++;
}

void threads_exit(struct threads *threads, const struct pd_task *task)
{
	struct thread *thread = find(threads, task->tid);

	if (thread && task->tid != 0) {
		pd_runtime_stack_free(&thread->frames.stack);
		deep_stack_free(thread->deep);
		thread->deep = NULL;
		mark_exited(threads, thread);
	}
	for (int tries = 0; tries < 2 && threads->exited > threads->exited_max; tries++) {
		thread = TAILQ_FIRST(&threads->exit_queue);
		if (thread->tid == thread->process->pid && thread->process->threads > 1)
			mark_exited(threads,
				    thread); /* the other threads find their process through it */
		else
			replace(threads, thread->tid, NULL);
	}
}

bool threads_runtime(struct threads *threads, struct pd_private priv)
{
	struct process *process = process_get(threads, priv.pid);

	if (priv.kind == PD_PRIVATE_FLAGS)
		process->runtime_flags = (unsigned)pd_varint(&priv.data);
	for (size_t n = 0; priv.kind == PD_PRIVATE_PERF_MAP && n < 2; n++)
		process->perf_map.words[n] = pd_varint(&priv.data);
	return !priv.data.overrun;
}
