#include "pdrecord/capture/execs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/sideband.h"

void execs_note(struct execs *e, const struct pd_meta *meta, const struct pd_record *rec)
{
	struct pd_comm comm = { .comm = "" };
	struct pd_sample from;
	bool is_exec = rec->type == PERF_RECORD_COMM && rec->misc & PERF_RECORD_MISC_COMM_EXEC &&
		       pd_parse_comm(rec, &comm);

	if ((!is_exec && rec->type != PERF_RECORD_MMAP2 && rec->type != PERF_RECORD_EXIT &&
	     rec->type != PERF_RECORD_LOST) ||
	    !pd_parse_trailer(pd_event_of(meta, rec), rec, &from))
		return;
	if (rec->type == PERF_RECORD_LOST) {
		e->lost_until = from.time > e->lost_until ? from.time : e->lost_until;
		return;
	}

	struct task_step *step = PD_PUSH(e->steps);

	*step = (struct task_step){ .time = from.time, .type = rec->type, .tid = from.tid };
	strlcpy(step->comm, comm.comm, sizeof(step->comm));
	e->latest = from.time > e->latest ? from.time : e->latest;
}

static void take_step(struct execs *e, const struct task_step *step)
{
	for (size_t i = 0; i < e->unmapped.count; i++) {
		struct task_step *exec = &e->unmapped.items[i];

		if (exec->tid != step->tid)
			continue;
		if (step->type == PERF_RECORD_EXIT && exec->time > e->lost_until && !e->escaped++)
			pd_warn(
			    "the kernel stopped sampling process %d when it ran %s, as it does "
			    "for a program that is setuid, setgid or unreadable; record with -a, "
			    "or attach with -p, as root",
			    exec->tid, exec->comm);
		*exec = e->unmapped.items[--e->unmapped.count];
		break;
	}
	if (step->type == PERF_RECORD_COMM)
		*PD_PUSH(e->unmapped) = *step;
}

static int compare_times(const void *a, const void *b)
{
	return PD_COMPARE(((const struct task_step *)a)->time, ((const struct task_step *)b)->time);
}

void execs_end_round(struct execs *e)
{
	size_t kept = 0;

	if (e->steps.count)
		mergesort(e->steps.items, e->steps.count, sizeof(*e->steps.items), compare_times);
	for (size_t i = 0; i < e->steps.count; i++) {
		if (e->steps.items[i].time <= e->settled)
			take_step(e, &e->steps.items[i]);
		else
			e->steps.items[kept++] = e->steps.items[i];
	}
	e->steps.count = kept;
	e->settled = e->latest;
}

void execs_finish(struct execs *e, bool unsure)
{
	if (!unsure)
		execs_end_round(e);
	if (e->escaped > 1)
		pd_warn("in all, %" PRIu64 " processes went unsampled in that way", e->escaped);
	free(e->steps.items);
	free(e->unmapped.items);
}
