#include "pdinject/duration/lost_time.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/record/loss_counters.h"

enum {
	UNTIMED_ROUNDS = 3
}; /* a record with no time overtakes the two that are held, and its own */

static void add(struct lost_time *b, uint64_t start, uint64_t end, uint64_t records)
{
	start = MIN(MAX(start, b->end), end);
	*PD_PUSH(b->starts) = start;
	b->records += MIN(records, HIDDEN_RUN);
	b->lost += end - start;
	b->end = end;
}

void lost_time_note(struct lost_time *b, const struct pd_meta *meta, const struct ordered *next)
{
	const struct pd_record *rec = &next->rec;
	uint64_t before = b->now, time = next->time;

	b->now = MAX(b->now, time);
	if (b->now > before &&
	    (b->untimed_rounds || lookahead_follow(b->ahead, before, b->minds_samples)))
		add(b, before, b->now, HIDDEN_RUN);
	b->untimed_rounds -= b->untimed_rounds && rec->type == PD_RECORD_FINISHED_ROUND;
	if (rec->type >= PD_RECORD_ATTR)
		return;

	uint64_t *last_times = time ? last_time_of(&b->last_times, meta, rec, next->event) : NULL;

	if (rec->type == PERF_RECORD_LOST &&
	    (b->minds_samples || !(rec->misc & PD_MISC_ONLY_SAMPLES))) {
		if (last_times)
			add(b, *last_times, b->now, pd_lost_count(rec));
		else
			b->untimed_rounds = UNTIMED_ROUNDS;
	}
	if (last_times)
		*last_times = time;
}

void lost_time_note_damage(struct lost_time *b)
{
	add(b, b->now, b->now, 1);
}

struct lost_time_mark lost_time_mark(const struct lost_time *b)
{
	return (struct lost_time_mark){ b->records, b->lost, b->starts.count, 0 };
}

void lost_time_settle(const struct lost_time *b, struct lost_time_mark *mark)
{
	if (!mark->certain_until && mark->next < b->starts.count)
		mark->certain_until = MAX(b->starts.items[mark->next], 1);
	mark->next = 0;
}

void lost_time_forget(struct lost_time *b)
{
	b->starts.count = 0;
}

struct wait_parts lost_time_divide(const struct lost_time *b, struct lost_time_mark *mark,
				   uint64_t start, uint64_t end, bool end_seen)
{
	uint64_t records = b->records - mark->records;

	if (end_seen && records < HIDDEN_RUN)
		return (struct wait_parts){ .certain = end - start };
	if (!records) /* it came back on a CPU that was not recorded */
		return (struct wait_parts){ .lost = end - start };
	lost_time_settle(b, mark);
	end = end_seen ? end : MIN(MAX(b->end, start), end);

	uint64_t from = MIN(MAX(mark->certain_until, start), end);
	uint64_t lost = b->lost - mark->lost, early = from - MIN(mark->certain_until, from);

	lost = MIN(lost - MIN(lost, early), end - from);
	return (struct wait_parts){ from - start, lost, end - from - lost };
}

void lost_time_free(struct lost_time *b)
{
	free(b->starts.items);
	pd_map_free(&b->last_times.by_buffer, free);
}
