/* The step of --cmdlines: what /proc says that a process was started with, while it is there. */
#include <inttypes.h>
#include <stdio.h>

#include "pdrecord/step/step.h"

enum { CMDLINE_MAX = 4096, TIME_MAX = 24 };
enum { PASS = 2 * PD_MILLISECOND }; /* a process must be caught alive */

static void *open_step(struct capture *c)
{
	return c->opt->cmdlines ? step_without_state() : NULL;
}

/* A process that has another name by now has run something else, or its pid has been reused. */
static void put_cmdline(struct capture *c, const struct task *task, uint64_t time)
{
	char data[TIME_MAX + CMDLINE_MAX + 1];
	size_t used = 1 + (size_t)snprintf(data, TIME_MAX, "%" PRIu64, time);
	size_t size = proc_read(task->tid, 0, "cmdline", data + used, CMDLINE_MAX + 1);

	if (size && strcmp(proc_stat_of(task->tid, 0).comm, task->comm) == 0)
		pd_put_pieces(batch_any_records(&c->batch), PD_UPDATE_CMDLINE, (uint32_t)task->tid,
			      data, used + size + (data[used + size - 1] != '\0'));
}

/* It follows its COMM record, which for a process that was running already has no time. */
static bool take_other(struct capture *c, void *state, struct item *item)
{
	const struct task *task = item->task;

	(void)state;
	if (item->rec.type != PERF_RECORD_COMM || !task || task->tid != task->process->pid ||
	    (item->buffer && !record_is_exec(&item->rec)))
		return true;
	batch_add_other(&c->batch, &item->rec);
	put_cmdline(c, task, item->fields.time);
	return false;
}

static uint64_t end_pass(struct capture *c, void *state)
{
	(void)c;
	(void)state;
	return pd_clock_now() + PASS;
}

const struct step cmdlines_step = { open_step, .take_other = take_other, .end_pass = end_pass };
