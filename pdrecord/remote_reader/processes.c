/*
 * The step that tells the remote reader which processes it may read, and what runtime each has.  It
 * starts the reader once one of them has shown a runtime, or a dump that lacks a part of its stack.
 */
#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/sideband.h"
#include "pdrecord/remote_reader/readings.h"
#include "pdrecord/remote_reader/remote_reader.h"

/* A new process is not read until a pass has shown that it must be, so passes come more often. */
enum {
	STARTING_TIME = 100 * PD_MILLISECOND,
	STARTING_PASS = 3 * PD_MILLISECOND,
	RUNTIME_PASS = 20 * PD_MILLISECOND, /* a runtime may fork at any time */
	RUNTIME_START_MAX = 2 * PD_SECOND,
};

struct processes {
	struct id_set unsearched; /* the pids of those that have mapped code since the last pass */
	uint64_t starting_until;
	uint64_t waiting_until; /* for a runtime that is starting, after the last new mapping */
	bool has_warned[RUNTIMES];
};

static void *open_step(struct capture *c)
{
	if (!c->reader)
		return NULL;

	struct processes *p = pd_alloc(1, sizeof(*p));

	p->starting_until = pd_clock_now() + STARTING_TIME;
	return p;
}

/* found may be NULL. */
static void set_runtime(struct capture *c, struct process *process, struct found_runtime *found)
{
	struct found_runtime *old = process->runtime;

	process->runtime = found;
	process->presence = found ? RUNTIME_FOUND : RUNTIME_ABSENT;
	process->is_listed = true;
	remote_reader_allow(c->reader, process->pid, found);
	if (found)
		found->users++;
	if (old && !--old->users)
		remote_reader_retire(c->reader, old);
}

/* On whole CPUs or a cgroup, most processes never run where they are sampled. */
static void ask_for_search(struct capture *c, struct processes *p, const struct process *process)
{
	if (c->opt->runtimes && !process->runtime &&
	    (process->was_sampled || c->target->kind != TARGET_CPUS)) {
		id_set_add(&p->unsearched, process->pid);
		p->waiting_until = pd_clock_now() + RUNTIME_START_MAX;
	}
}

static bool take_sample(struct capture *c, void *state, struct item *item)
{
	if (!item->task || !item->event->is_read || item->event->is_hidden)
		return true;

	struct process *process = item->task->process;

	if (!process->is_listed)
		set_runtime(c, process, NULL);
	if (!process->was_sampled) {
		process->was_sampled = true;
		if (c->target->kind == TARGET_CPUS)
			ask_for_search(c, state, process);
	}
	if (!remote_reader_is_started(c->reader) && event_is_spaced(item->event) &&
	    readings_want_deep_stack(c, &item->event->attr, &item->fields))
		remote_reader_start(c->reader);
	return true;
}

static bool take_other(struct capture *c, void *state, struct item *item)
{
	struct processes *p = state;
	struct process *process = item->task ? item->task->process : NULL;
	struct pd_task fork;
	struct pd_mmap mmap;

	if (!process || item->event->is_hidden)
		return true;
	if (item->rec.type == PERF_RECORD_FORK && pd_parse_task(&item->rec, &fork) &&
	    fork.pid == fork.tid) {
		const struct task *parent = item->buffer ? tasks_find(&c->tasks, fork.ptid) : NULL;

		set_runtime(c, process, parent ? parent->process->runtime : NULL);
		if (parent && id_set_has(&p->unsearched, parent->process->pid))
			ask_for_search(c, p, process);
	} else if (record_is_exec(&item->rec)) {
		set_runtime(c, process, NULL);
		if (c->target->kind != TARGET_CPUS)
			p->starting_until = pd_clock_now() + STARTING_TIME;
	} else if (item->rec.type == PERF_RECORD_MMAP2 &&
		   !(item->rec.misc & PERF_RECORD_MISC_MMAP_DATA) &&
		   pd_parse_mmap(&item->rec, &mmap) && !pd_mmap_is_memory(&mmap)) {
		ask_for_search(c, p, process);
	}
	return true;
}

/* False if it is to be tried again. */
static bool search(struct capture *c, struct processes *p, const struct task *leader)
{
	bool is_starting = false;
	struct process *process = leader->process;
	struct remote_thread thread = { process->pid, proc_live_thread(leader->tid) };

	for (size_t n = 0; n < RUNTIMES && !process->runtime; n++) {
		if (!(c->opt->runtimes >> n & 1))
			continue;

		struct runtime_search found = runtimes[n]->find(thread);

		if (found.presence == RUNTIME_FOUND) {
			struct found_runtime *runtime = pd_alloc(1, sizeof(*runtime));

			*runtime = (struct found_runtime){ .number = n, .process = found.process };
			set_runtime(c, process, runtime);
			remote_reader_start(c->reader);
		} else if (found.presence == RUNTIME_STARTING) {
			is_starting = true;
		} else if (found.presence != RUNTIME_ABSENT) {
			process->presence = (uint8_t)found.presence;
		}
		if (found.presence == RUNTIME_DENIED)
			readings_note_denial(c, process->pid, runtimes[n]);
		if (found.problem && !p->has_warned[n])
			pd_warn("process %d %s", process->pid, found.problem);
		p->has_warned[n] |= found.problem != NULL;
		free(found.problem);
	}
	return !is_starting || process->runtime;
}

static uint64_t end_pass(struct capture *c, void *state)
{
	struct processes *p = state;

	size_t kept = 0;

	for (size_t i = 0; !c->is_last_pass && i < p->unsearched.count; i++) {
		const struct task *leader = tasks_find(&c->tasks, p->unsearched.items[i]);

		if (leader && leader->tid == leader->process->pid && !search(c, p, leader))
			p->unsearched.items[kept++] = leader->tid;
	}

	uint64_t now = pd_clock_now();

	p->unsearched.count = now < p->waiting_until ? kept : 0;
	if (p->unsearched.count)
		return now + RUNTIME_PASS;
	if (!remote_reader_is_started(c->reader))
		return now < p->starting_until ? now + STARTING_PASS : PD_NEVER;
	return !c->opt->runtimes ? PD_NEVER
				 : now + (now < p->starting_until ? STARTING_PASS : RUNTIME_PASS);
}

static void forget(struct capture *c, void *state, struct task *task)
{
	(void)state;
	if (task->tid == task->process->pid && task->process->is_listed) {
		set_runtime(c, task->process, NULL);
		remote_reader_forbid(c->reader, task->tid);
	}
}

static void close_step(struct capture *c, void *state)
{
	(void)c;
	free(((struct processes *)state)->unsearched.items);
	free(state);
}

const struct step processes_step = {
	open_step, take_sample, take_other, end_pass, .forget = forget, .close = close_step,
};
