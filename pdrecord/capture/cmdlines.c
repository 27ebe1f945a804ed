/* The step of --cmdlines: what /proc says that a process was started with, while it is there. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "pdrecord/step/step.h"

enum { CMDLINE_MAX = 4096, TIME_MAX = 24 };
enum { PASS = 2 * PD_MILLISECOND }; /* a process must be caught alive */

struct exec {
	int32_t pid;
	uint64_t time; /* 0 if the process was running already */
	char comm[COMM_SIZE];
};

/* The kernel writes an exec's COMM record before the arguments are in place. */
struct cmdlines {
	PD_ARRAY(struct exec) unfinished;
};

static void *open_step(struct capture *c)
{
	return c->opt->cmdlines ? pd_alloc(1, sizeof(struct cmdlines)) : NULL;
}

/*
 * False if it is to be tried again.  A process that has another name by now has run something
 * else, or its pid has been reused.
 */
static bool put_cmdline(struct capture *c, const struct exec *exec)
{
	char data[TIME_MAX + CMDLINE_MAX + 1];
	size_t used = 1 + (size_t)snprintf(data, TIME_MAX, "%" PRIu64, exec->time);
	size_t size = proc_read(exec->pid, 0, "cmdline", data + used, CMDLINE_MAX + 1);
	struct proc_stat stat = proc_stat_of(exec->pid, 0);

	if (strcmp(stat.comm, exec->comm) != 0)
		return true;
	if (size)
		pd_put_pieces(batch_any_records(&c->batch), PD_UPDATE_CMDLINE, (uint32_t)exec->pid,
			      data, used + size + (data[used + size - 1] != '\0'));
	return size || !exec->time || stat.state == 'Z' || c->time > exec->time + PD_SECOND;
}

/* It follows its COMM record, which for a process that was running already has no time. */
static bool take_other(struct capture *c, void *state, struct item *item)
{
	struct cmdlines *s = state;
	const struct task *task = item->task;

	if (item->rec.type != PERF_RECORD_COMM || !task || task->tid != task->process->pid ||
	    (item->buffer && !record_is_exec(&item->rec)))
		return true;
	batch_add_other(&c->batch, &item->rec);

	struct exec exec = { task->tid, item->fields.time, "" };

	memcpy(exec.comm, task->comm, sizeof(exec.comm));
	if (!put_cmdline(c, &exec))
		*PD_PUSH(s->unfinished) = exec;
	return false;
}

static uint64_t end_pass(struct capture *c, void *state)
{
	struct cmdlines *s = state;

	for (size_t n = s->unfinished.count; n--;)
		if (put_cmdline(c, &s->unfinished.items[n]))
			s->unfinished.items[n] = s->unfinished.items[--s->unfinished.count];
	return pd_clock_now() + PASS;
}

static void close_step(struct capture *c, void *state)
{
	(void)c;
	free(((struct cmdlines *)state)->unfinished.items);
	free(state);
}

const struct step cmdlines_step = {
	open_step,
	.take_other = take_other,
	.end_pass = end_pass,
	.close = close_step,
};
