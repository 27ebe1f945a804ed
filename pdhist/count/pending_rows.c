#include "pdhist/count/pending_rows.h"

#include <stdlib.h>
#include <sys/param.h>

struct open_wait {
	int32_t tid;
	struct timed_row timed;
	uint64_t certain, lost; /* as in struct pd_open_wait */
	uint64_t end;		/* 0 while it goes on */
};

static struct open_wait *find(const struct pending_rows *p, int32_t tid)
{
	return pd_map_get(&p->waits, (uint32_t)tid);
}

/* The last part has the sample and the duration, so that each wait counts once. */
static void count_rest(struct pending_rows *p, const struct timed_row *timed)
{
	struct pd_row row = timed->row;

	row.period -= timed->counted;
	p->count(p->context, &row, timed->duration);
}

/* Count a wait up to that time, but no more than `most` of it in all. */
static void count_part(struct pending_rows *p, struct timed_row *timed, uint64_t until,
		       uint64_t most)
{
	struct pd_row part = timed->row;

	if (timed->start >= until)
		return;
	part.time = until;

	uint64_t due = p->times->flag ? range_filter_clip(p->times, timed->start, &part.time)
				      : until - timed->start;

	if (MIN(due, most) <= timed->counted)
		return;
	part.time = MIN(part.time, until - 1);
	part.samples = 0;
	part.period = MIN(due, most) - timed->counted;
	timed->counted += part.period;
	p->count(p->context, &part, NO_DURATION);
}

void pending_add(struct pending_rows *p, const struct timed_row *timed, uint64_t until)
{
	if (timed->row.time < until)
		count_rest(p, timed);
	else
		*PD_PUSH(p->rows) = *timed;
}

void pending_open(struct pending_rows *p, const struct pd_open_wait *open,
		  const struct timed_row *timed)
{
	struct open_wait *wait = pd_alloc(1, sizeof(*wait));
	struct open_wait *old = pd_map_set(&p->waits, (uint32_t)open->sample.tid, wait);

	*wait = (struct open_wait){ open->sample.tid, *timed, open->certain, open->lost, 0 };
	wait->timed.counted = old && !old->end ? old->timed.counted : 0;
	free(old);
}

void pending_close(struct pending_rows *p, int32_t tid, uint64_t time)
{
	struct open_wait *wait = find(p, tid);

	if (wait)
		wait->end = time;
}

uint64_t pending_deduct(struct pending_rows *p, int32_t tid, uint64_t time, uint64_t period)
{
	struct open_wait *wait = find(p, tid);

	if (!wait || wait->end != time)
		return 0;
	period = MIN(period, wait->timed.counted);
	wait->timed.counted -= period;
	return period;
}

static void count_open(struct pending_rows *p, struct open_wait *wait, uint64_t until)
{
	struct timed_row *timed = &wait->timed;

	if (wait->certain && wait->certain < until - MIN(timed->start, until)) {
		count_part(p, timed, timed->start + wait->certain, UINT64_MAX);
		timed->row.frame = timed->row.stack = timed->row.cut = 0;
		timed->row.mode = PERF_RECORD_MISC_USER;
		timed->start += wait->lost;
		wait->certain = 0;
	}
	count_part(p, timed, until, UINT64_MAX);
}

static uint64_t count_waits(struct pending_rows *p, uint64_t until)
{
	struct pd_map kept = { 0 };
	uint64_t earliest = UINT64_MAX;
	size_t at = 0;

	for (struct open_wait *wait; (wait = pd_map_next(&p->waits, &at));) {
		if (!wait->end) {
			count_open(p, wait, until);
			earliest = MIN(earliest, wait->timed.start);
		}
		if (wait->end && wait->end < until)
			free(wait);
		else
			pd_map_set(&kept, (uint32_t)wait->tid, wait);
	}
	pd_map_free(&p->waits, NULL);
	p->waits = kept;
	return earliest;
}

uint64_t pending_count(struct pending_rows *p, uint64_t until)
{
	uint64_t earliest = count_waits(p, until);
	size_t kept = 0;

	for (size_t n = 0; n < p->rows.count; n++) {
		struct timed_row *timed = &p->rows.items[n];

		if (timed->row.time < until) {
			count_rest(p, timed);
			continue;
		}
		count_part(p, timed, until, timed->row.period);
		earliest = MIN(earliest, timed->start);
		p->rows.items[kept++] = *timed;
	}
	p->rows.count = kept;
	return earliest;
}

void pending_pin_names(struct pending_rows *p, struct pinned_names *pinned)
{
	size_t at = 0;

	for (size_t n = 0; n < p->rows.count; n++)
		pinned_add_row(pinned, &p->rows.items[n].row);
	for (struct open_wait *wait; (wait = pd_map_next(&p->waits, &at));)
		pinned_add_row(pinned, &wait->timed.row);
}

void pending_free(struct pending_rows *p)
{
	free(p->rows.items);
	pd_map_free(&p->waits, free);
}
