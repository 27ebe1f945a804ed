/*
 * The step that drops what comes twice.  A thread that began while we attached may have both
 * inherited an event and been given its own, and passes both on to its children.  The two see the
 * same things under different ids, so for each thread, event and CPU only the first id counts.
 */
#include <stdlib.h>

#include "common/record/sideband.h"
#include "pdrecord/step/step.h"

struct first_id {
	uint64_t id;
	const struct cpu_buffer *buffer;
	const struct event *event;
};

struct first_ids {
	PD_ARRAY(struct first_id) all;
};

static void *open_step(struct capture *c)
{
	return c->set->duplicates ? step_without_state() : NULL;
}

/* A FORK record is written by the parent's event. */
static bool take(struct capture *c, void *state, struct item *item)
{
	struct task *task = tasks_find(&c->tasks, item->fields.tid);

	(void)state;
	if (!task || !item->buffer || item->rec.type == PERF_RECORD_LOST ||
	    item->rec.type == PERF_RECORD_LOST_SAMPLES)
		return true;
	task->first_ids = task->first_ids ? task->first_ids : pd_alloc(1, sizeof(*task->first_ids));
	for (size_t i = 0; i < task->first_ids->all.count; i++) {
		const struct first_id *first = &task->first_ids->all.items[i];

		if (first->event == item->event && first->buffer == item->buffer)
			return first->id == item->fields.id;
	}
	*PD_PUSH(task->first_ids->all) =
	    (struct first_id){ item->fields.id, item->buffer, item->event };
	return true;
}

static void forget(struct capture *c, void *state, struct task *task)
{
	(void)c;
	(void)state;
	if (task->first_ids)
		free(task->first_ids->all.items);
	free(task->first_ids);
}

const struct step duplicates_step = { open_step, take, take, .forget = forget };
