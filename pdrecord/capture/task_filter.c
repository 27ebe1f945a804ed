/*
 * The step that keeps, of the records of whole CPUs, only those of the chosen tasks.  What is left
 * is what the tasks' own events would have given: it has nothing of any other process.
 */
#include <stdlib.h>
#include <unistd.h>

#include "common/record/sideband.h"
#include "pdrecord/step/step.h"
#include "pdrecord/system/proc.h"

enum { LIFE_CHECK = 50 * PD_MILLISECOND, RECOVERY_PAUSE = PD_SECOND };

struct chosen {
	struct pd_buffer record;
	struct id_set older; /* the processes that ran before the recording */
	bool has_lost;	     /* so the table may lack new tasks */
	uint64_t next_recovery, next_check;
	bool seemed_over;
};

static void *open_step(struct capture *c)
{
	if (!c->events->items->on_whole_cpus)
		return NULL;

	struct chosen *chosen = pd_alloc(1, sizeof(*chosen));

	id_set_add_folder(&chosen->older, "/proc");
	return chosen;
}

static void choose(const struct capture *c, struct task *task)
{
	if (c->opt->no_inherit)
		task->is_chosen = id_set_has(&c->target->threads, task->tid);
	else
		task->process->is_chosen = true;
}

static bool take_sample(struct capture *c, void *state, struct item *item)
{
	(void)c;
	(void)state;
	return !item->event->on_whole_cpus || task_is_chosen(item->task);
}

/* Replace the record by one with that much of its body, and the trailer that `fields` has. */
static void rebuild(struct chosen *chosen, struct item *item, uint32_t type, size_t body)
{
	chosen->record.size = 0;
	pd_record_begin(&chosen->record, type, item->rec.misc);
	pd_put(&chosen->record, pd_body(&item->rec).pos, body);
	pd_put_trailer(&chosen->record, item->layout, &item->fields);
	item->rec = pd_record_end(&chosen->record, 0);
}

/* These are about the event, and name whoever happened to be running. */
static bool is_about_event(const struct pd_record *rec)
{
	return rec->type == PERF_RECORD_LOST || rec->type == PERF_RECORD_LOST_SAMPLES ||
	       rec->type == PERF_RECORD_THROTTLE || rec->type == PERF_RECORD_UNTHROTTLE;
}

/* The lost records may have told of an end, and the number may by now be a later task's. */
static void drop_ended(struct capture *c)
{
	uint64_t tick = PD_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	uint64_t to_boot_time = pd_clock_read(CLOCK_BOOTTIME) - sample_clock_read(c->clock);
	size_t at = 0;

	for (struct task *task; (task = pd_map_next(&c->tasks.by_tid, &at));) {
		if (!task_is_chosen(task))
			continue;

		struct proc_stat stat = proc_stat_of(task->process->pid, task->tid);

		if (stat.state &&
		    (!task->known_since || stat.fields[PROC_START_TIME] * tick <=
					       task->known_since + to_boot_time + tick))
			continue;
		task->is_chosen = false;
		task->process->is_chosen &= task->tid != task->process->pid;
	}
}

static bool take_other(struct capture *c, void *state, struct item *item)
{
	struct chosen *chosen = state;
	bool is_command = c->target->kind == TARGET_COMMAND;
	struct pd_task fork;

	if (!item->event->on_whole_cpus)
		return true;

	/* A command begins with its exec, and other tasks as they are described. */
	if (item->task &&
	    (item->buffer ? is_command && record_is_exec(&item->rec) &&
				id_set_has(&c->target->processes, item->fields.pid)
			  : !is_command || item->task->tid != c->target->threads.items[0]))
		choose(c, item->task);
	if (!item->buffer && item->task)
		item->task->known_since = sample_clock_read(c->clock);
	if (!item->buffer)
		return true;
	if (item->rec.type == PERF_RECORD_FORK && pd_parse_task(&item->rec, &fork))
		return task_is_chosen(tasks_find(&c->tasks, fork.ptid));
	if (item->rec.type == PERF_RECORD_LOST && !item->event->has_own_ring) {
		drop_ended(c);
		chosen->has_lost = true;
	}
	if (is_about_event(&item->rec) && !task_is_chosen(item->task)) {
		item->fields.pid = item->fields.tid = -1;
		rebuild(chosen, item, item->rec.type,
			item->rec.size - PD_HEADER_SIZE - item->layout->layout.trailer);
		return true;
	}
	if (item->rec.type == PERF_RECORD_SWITCH_CPU_WIDE && task_is_chosen(item->task))
		rebuild(chosen, item, PERF_RECORD_SWITCH,
			0); /* which does not name the other task */
	return task_is_chosen(item->task);
}

/* Lost records may also have told of a new child, whose number may be below its parent's. */
static void adopt_children(struct capture *c, const struct chosen *chosen)
{
	struct id_set all = { 0 };

	id_set_add_folder(&all, "/proc");
	for (size_t before = SIZE_MAX; before != c->undescribed.count;) {
		before = c->undescribed.count;
		for (const int *pid = all.items; pid < all.items + all.count; pid++) {
			if (id_set_has(&chosen->older, *pid) ||
			    task_is_chosen(tasks_find(&c->tasks, *pid)))
				continue;

			int32_t parent = (int32_t)proc_stat_of(*pid, 0).fields[PROC_PARENT];

			if (task_is_chosen(tasks_find(&c->tasks, parent)) ||
			    id_set_has(&c->undescribed, parent))
				id_set_add(&c->undescribed, *pid);
		}
	}
	free(all.items);
}

static bool any_lives(const struct capture *c)
{
	size_t at = 0;

	for (const struct task *task; (task = pd_map_next(&c->tasks.by_tid, &at));)
		if (task_is_chosen(task) && !task->has_exited && proc_thread_lives(task->tid))
			return true;
	return false;
}

/* A task may have started another just before it ended, so one look is not enough. */
static uint64_t end_pass(struct capture *c, void *state)
{
	struct chosen *chosen = state;
	uint64_t now = pd_clock_now();

	if (chosen->has_lost && now >= chosen->next_recovery) {
		if (!c->opt->no_inherit)
			adopt_children(c, chosen);
		chosen->has_lost = false;
		chosen->next_recovery = now + RECOVERY_PAUSE;
	} else if (c->target->kind != TARGET_COMMAND && now >= chosen->next_check) {
		bool is_over = !any_lives(c) && !chosen->has_lost;

		c->has_no_tasks = is_over && chosen->seemed_over;
		chosen->seemed_over = is_over;
		chosen->next_check = now + LIFE_CHECK;
	}
	return PD_NEVER;
}

static void close_step(struct capture *c, void *state)
{
	struct chosen *chosen = state;

	(void)c;
	free(chosen->record.data);
	free(chosen->older.items);
	free(chosen);
}

const struct step task_filter_step = {
	open_step, take_sample, take_other, end_pass, .close = close_step,
};
