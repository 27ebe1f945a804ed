/* A LOST record covers the time since the last record in its own buffer. */
#include "pdinject/duration/lookahead.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/message.h"
#include "common/record/loss_counters.h"
#include "common/record/timing.h"

struct loss {
	uint64_t start, end;
	bool only_samples;
};

/* The samples "blocked" and "waker" were in no buffer, whatever CPU they name. */
static bool is_made_up(const struct pd_meta *meta, const struct pd_event *event)
{
	return event->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
	       (event == pd_meta_event_by_id(meta, PD_BLOCKED_ID) ||
		event == pd_meta_event_by_id(meta, PD_WAKER_ID));
}

/* Where the records give no CPU, their id stands for it. */
uint64_t *last_time_of(struct last_times *all, const struct pd_meta *meta,
		       const struct pd_record *rec, const struct pd_event *event)
{
	bool sample = event;
	const struct pd_layout *l = &(sample ? event : pd_event_of(meta, rec))->layout;
	const unsigned char *end = sample ? NULL : rec->data + pd_trailer_end(l, rec);
	uint64_t key = 0;

	if (sample && is_made_up(meta, event))
		return NULL;
	if (sample ? l->cpu : l->trailer_cpu)
		key = pd_load32(sample ? rec->data + l->cpu : end - l->trailer_cpu);
	else if (sample ? l->id : l->trailer_id)
		key = pd_load64(sample ? rec->data + l->id : end - l->trailer_id);
	if (all->time && all->buffer == key)
		return all->time;
	all->buffer = key;
	all->time = pd_map_get(&all->by_buffer, key);
	if (!all->time)
		pd_map_set(&all->by_buffer, key, all->time = pd_alloc(1, sizeof(*all->time)));
	return all->time;
}

void lookahead_read(void *losses, const struct pd_record *rec, const struct pd_event *event,
		    uint64_t time)
{
	struct loss_lookahead *l = losses;
	uint64_t *last_times =
	    rec->type < PD_RECORD_ATTR ? last_time_of(&l->last_times, l->meta, rec, event) : NULL;

	if (!last_times)
		return;
	if (rec->type == PERF_RECORD_LOST && pd_lost_count(rec) >= HIDDEN_RUN &&
	    *last_times < time) {
		bool only_samples = rec->misc & PD_MISC_ONLY_SAMPLES;

		*PD_PUSH(l->coming) = (struct loss){ *last_times, time, only_samples };
		l->unsorted = true;
		if (*last_times && *last_times < l->now && !only_samples)
			l->late = MAX(l->late, MIN(l->now, time) - *last_times);
	}
	*last_times = time;
}

static int latest_first(const void *left, const void *right)
{
	const struct loss *a = left, *b = right;

	return PD_COMPARE(b->start, a->start);
}

void lookahead_reach(struct loss_lookahead *l, uint64_t time)
{
	if (l->unsorted)
		qsort(l->coming.items, l->coming.count, sizeof(struct loss), latest_first);
	l->unsorted = false;
	while (l->coming.count && l->coming.items[l->coming.count - 1].start < time) {
		const struct loss *loss = &l->coming.items[--l->coming.count];

		l->until[loss->only_samples] = MAX(l->until[loss->only_samples], loss->end);
	}
	l->now = MAX(l->now, time);
}

void lookahead_finish(struct loss_lookahead *l, const char *name)
{
	if (l->late)
		pd_warn(
		    "%s: a loss of records was reported rounds after it began, so what ended in "
		    "its first %.6f s may be too long; record again with a larger -m",
		    name, (double)l->late / 1e9);
	free(l->coming.items);
	pd_map_free(&l->last_times.by_buffer, free);
}
