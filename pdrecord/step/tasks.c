#include "pdrecord/step/tasks.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/record/sideband.h"

#define EXITED_LIFE (UINT64_C(2) * PD_SECOND) /* since the last record of it */

void tasks_init(struct tasks *tasks, void (*forget)(void *context, struct task *task),
		void *context)
{
	*tasks = (struct tasks){ .forget = forget, .context = context };
	TAILQ_INIT(&tasks->exited);
}

static void set_exited(struct tasks *tasks, struct task *task, bool has_exited, uint64_t time)
{
	if (task->has_exited)
		TAILQ_REMOVE(&tasks->exited, task, exited);
	if (has_exited)
		TAILQ_INSERT_TAIL(&tasks->exited, task, exited);
	task->has_exited = has_exited;
	task->last_seen = time;
}

static void release(struct tasks *tasks, struct task *task)
{
	tasks->forget(tasks->context, task);
	set_exited(tasks, task, false, 0);
	if (!--task->process->tasks)
		free(task->process);
	free(task);
}

static void forget(struct tasks *tasks, struct task *task)
{
	if (task) {
		pd_map_set(&tasks->by_tid, (uint32_t)task->tid, NULL);
		release(tasks, task);
	}
}

void tasks_free(struct tasks *tasks)
{
	size_t at = 0;

	for (struct task *task; (task = pd_map_next(&tasks->by_tid, &at));)
		release(tasks, task);
	pd_map_free(&tasks->by_tid, NULL);
}

static struct task *add(struct tasks *tasks, int32_t tid, struct process *process)
{
	struct task *task = pd_alloc(1, sizeof(*task));

	*task = (struct task){ .tid = tid, .process = process };
	process->tasks++;
	forget(tasks, tasks_find(tasks, tid));
	pd_map_set(&tasks->by_tid, (uint32_t)tid, task);
	return task;
}

static struct task *add_leader(struct tasks *tasks, int32_t pid)
{
	struct process *process = pd_alloc(1, sizeof(*process));

	process->pid = pid;
	return add(tasks, pid, process);
}

/* A task of another process has had that number, and the record of the change was lost. */
static struct task *find_in(const struct tasks *tasks, int32_t pid, int32_t tid)
{
	struct task *task = tasks_find(tasks, tid);

	return task && task->process->pid == pid ? task : NULL;
}

/* A process is found through its leader, which stays in the table for as long as the others. */
struct task *tasks_get(struct tasks *tasks, int32_t pid, int32_t tid)
{
	struct task *task = find_in(tasks, pid, tid);

	if (task)
		return task;

	struct task *leader = find_in(tasks, pid, pid);

	leader = leader ? leader : add_leader(tasks, pid);
	return tid == pid ? leader : add(tasks, tid, leader->process);
}

static struct task *find_or_add(struct tasks *tasks, int32_t pid, int32_t tid, bool adds)
{
	struct task *task = find_in(tasks, pid, tid);

	if (task || pid <= 0 || tid <= 0) /* 0 is idle, and -1 is gone */
		return task;
	return adds || find_in(tasks, pid, pid) ? tasks_get(tasks, pid, tid) : NULL;
}

static struct task *follow_fork(struct tasks *tasks, const struct pd_task *fork, bool adds)
{
	const struct task *parent = find_or_add(tasks, fork->ppid, fork->ptid, adds);

	if (fork->tid <= 0 || fork->tid == fork->ptid)
		return NULL;
	forget(tasks, tasks_find(tasks, fork->tid));
	if (!parent)
		return adds ? tasks_get(tasks, fork->pid, fork->tid) : NULL;

	struct task *child = tasks_get(tasks, fork->pid, fork->tid);

	memcpy(child->comm, parent->comm, COMM_SIZE);
	child->known_since = fork->time;
	child->process->is_chosen = parent->process->is_chosen;
	child->process->is_32_bit = parent->process->is_32_bit;
	return child;
}

/* The thread that called exec has taken its leader's number, and its own gets no EXIT record. */
static void follow_exec(struct tasks *tasks, struct task *leader, uint64_t time)
{
	bool is_chosen = leader->is_chosen && !leader->has_exited;
	size_t at = 0;

	leader->process->has_flags = false;
	for (struct task *task;
	     leader->process->tasks > 1 && (task = pd_map_next(&tasks->by_tid, &at));) {
		if (task->process != leader->process)
			continue;
		is_chosen |= task->is_chosen && !task->has_exited;
		set_exited(tasks, task, true, time);
	}
	leader->is_chosen = is_chosen;
}

struct task *tasks_follow(struct tasks *tasks, const struct pd_record *rec, int32_t pid,
			  int32_t tid, uint64_t time, bool adds)
{
	struct pd_task fork;
	struct pd_comm comm;
	bool is_comm = rec->type == PERF_RECORD_COMM && pd_parse_comm(rec, &comm);

	/* FORK_EXEC marks the record of a task that was running already. */
	if (rec->type == PERF_RECORD_FORK && pd_parse_task(rec, &fork))
		return rec->misc & PERF_RECORD_MISC_FORK_EXEC ? tasks_get(tasks, fork.pid, fork.tid)
							      : follow_fork(tasks, &fork, adds);

	/* One thread may rename another. */
	struct task *task = is_comm ? find_or_add(tasks, comm.pid, comm.tid, adds)
				    : find_or_add(tasks, pid, tid, adds);

	if (!task)
		return NULL;
	if (is_comm)
		strlcpy(task->comm, comm.comm, COMM_SIZE);
	if (record_is_exec(rec))
		follow_exec(tasks, task, time);

	/* A task that runs a setuid program gets an EXIT record too, and then maps the program. */
	bool lives = record_is_exec(rec) || rec->type == PERF_RECORD_MMAP2;

	if (task->has_exited || rec->type == PERF_RECORD_EXIT)
		set_exited(tasks, task, !lives, time);
	return task;
}

void tasks_expire(struct tasks *tasks, uint64_t now)
{
	for (struct task *task;
	     (task = TAILQ_FIRST(&tasks->exited)) && task->last_seen + EXITED_LIFE < now;) {
		if (task->tid == task->process->pid && task->process->tasks > 1)
			set_exited(tasks, task, true, now);
		else
			forget(tasks, task);
	}
}
