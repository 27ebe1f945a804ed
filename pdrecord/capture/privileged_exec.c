/*
 * The step that notices a task escaping its events.  The kernel takes them from a task that runs a
 * program which its user may not look into.  It gives no word of that but an EXIT record right
 * after the exec, before anything is mapped.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "pdrecord/step/step.h"

static void *open_step(struct capture *c)
{
	for (const struct event *e = c->events->items; e < c->events->items + c->events->count; e++)
		if (c->target->kind != TARGET_CPUS && event_follows_tasks(e))
			return pd_alloc(1, sizeof(uint64_t));
	return NULL;
}

static bool take_other(struct capture *c, void *escaped, struct item *item)
{
	struct task *task = item->task;

	if (task && item->rec.type == PERF_RECORD_EXIT && task->exec_time > c->overflow_time &&
	    !(*(uint64_t *)escaped)++)
		pd_warn("the kernel stopped %s process %d when it ran %s, as it does for a program "
			"that is setuid, setgid or unreadable; record with -a, or attach with -p, "
			"as root",
			c->opt->stat ? "counting" : "sampling", task->tid, task->comm);
	if (task && (item->rec.type == PERF_RECORD_EXIT || item->rec.type == PERF_RECORD_MMAP2))
		task->exec_time = 0;
	else if (task && record_is_exec(&item->rec))
		task->exec_time = item->fields.time;
	return true;
}

static void close_step(struct capture *c, void *escaped)
{
	(void)c;
	if (*(uint64_t *)escaped > 1)
		pd_warn("in all, %" PRIu64 " processes were left out in that way",
			*(uint64_t *)escaped);
	free(escaped);
}

const struct step privileged_exec_step = { open_step, .take_other = take_other,
					   .close = close_step };
