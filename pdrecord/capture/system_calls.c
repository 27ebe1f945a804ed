/*
 * The step that keeps the system calls that --syscalls has named.  A 32-bit program has other
 * numbers for them, and the kernel's filter cannot tell who calls, so it lets both numbers pass.
 */
#include <stdlib.h>

#include "common/record/sideband.h"
#include "common/record/timing.h"
#include "pdrecord/step/step.h"
#include "pdrecord/system/syscall.h"
#include "pdrecord/system/tracefs.h"

enum { NO_ENTRY_YET, IN_CHOSEN_CALL, NOT_IN_CHOSEN_CALL }; /* a task's system_call */

struct system_calls {
	struct id_set numbers[2]; /* of native programs, and of 32-bit ones */
	size_t offset;		  /* of the number in the raw data */
};

static void *open_step(struct capture *c)
{
	struct system_calls chosen = { 0 };

	for (int is_32_bit = 0; is_32_bit < 2; is_32_bit++)
		syscalls_add(&chosen.numbers[is_32_bit], c->opt->syscalls.items,
			     c->opt->syscalls.count, is_32_bit);
	if (!chosen.numbers[0].count && !chosen.numbers[1].count)
		return NULL;
	chosen.offset = tracefs_offset(PD_SYSTEM_ENTRY, "id");
	return memcpy(pd_alloc(1, sizeof(chosen)), &chosen, sizeof(chosen));
}

/* An exit goes by its entry, as an exec may change the program between the two. */
static bool take_sample(struct capture *c, void *state, struct item *item)
{
	const struct system_calls *chosen = state;
	const struct pd_items *raw = &item->fields.raw;
	struct task *task = item->task;
	long number;

	(void)c;
	if (!item->event->is_call || item->event->is_uprobe || !task ||
	    chosen->offset + sizeof(number) > raw->count)
		return true;
	memcpy(&number, raw->data + chosen->offset, sizeof(number));

	bool is_kept = item->event->ends_call && task->system_call != NO_ENTRY_YET
			   ? task->system_call == IN_CHOSEN_CALL
			   : id_set_has(&chosen->numbers[task->process->is_32_bit], (int)number);

	task->system_call =
	    is_kept && !item->event->ends_call ? IN_CHOSEN_CALL : NOT_IN_CHOSEN_CALL;
	return is_kept;
}

static bool take_other(struct capture *c, void *state, struct item *item)
{
	struct pd_mmap mmap;

	(void)c;
	(void)state;
	if (item->task && record_is_exec(&item->rec)) /* by any thread, which now has this number */
		item->task->system_call = NO_ENTRY_YET;
	else if (item->task && item->rec.type == PERF_RECORD_MMAP2 &&
		 pd_parse_mmap(&item->rec, &mmap))
		pd_mmap_tells_width(&mmap, &item->task->process->is_32_bit);
	return true;
}

static void close_step(struct capture *c, void *state)
{
	struct system_calls *chosen = state;

	(void)c;
	free(chosen->numbers[0].items);
	free(chosen->numbers[1].items);
	free(chosen);
}

const struct step system_calls_step = { open_step, take_sample, take_other, .close = close_step };
