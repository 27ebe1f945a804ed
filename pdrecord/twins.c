#include "pdrecord/twins.h"

#include <stdlib.h>

#include "common/sideband.h"

static struct heard_thread *thread_of(struct twins *twins, int32_t tid)
{
	struct pd_probe probe = pd_index_probe(&twins->index, pd_hash(0, (uint32_t)tid));

	for (uint32_t n; twins->threads.items && pd_index_next(&twins->index, &probe, &n);)
		if (twins->threads.items[n].tid == tid)
			return &twins->threads.items[n];
	pd_index_add(&twins->index, &probe, twins->threads.count);

	struct heard_thread *thread = PD_PUSH(twins->threads);

	*thread = (struct heard_thread){ .tid = tid };
	return thread;
}

static bool is_second(struct heard_thread *thread, struct voice voice)
{
	for (size_t i = 0; i < thread->voices.count; i++) {
		const struct voice *first = &thread->voices.items[i];

		if (first->event == voice.event && first->cpu == voice.cpu)
			return first->id != voice.id;
	}
	*PD_PUSH(thread->voices) = voice;
	return false;
}

bool twins_repeats(struct twins *twins, const struct pd_event *event, const struct pd_record *rec,
		   int cpu)
{
	struct pd_sample from;
	struct pd_task task;

	if (rec->type == PERF_RECORD_LOST || rec->type == PERF_RECORD_LOST_SAMPLES ||
	    !(rec->type == PERF_RECORD_SAMPLE ? pd_parse_sample(event, rec, &from)
					      : pd_parse_trailer(event, rec, &from)) ||
	    from.tid == -1)
		return false;
	if (is_second(thread_of(twins, from.tid), (struct voice){ from.id, event->index, cpu }))
		return true;
	if (rec->type == PERF_RECORD_FORK && pd_parse_task(rec, &task))
		thread_of(twins, task.tid)->voices.count = 0; /* its tid may have been another's */
	return false;
}

void twins_free(struct twins *twins)
{
	for (size_t i = 0; i < twins->threads.count; i++)
		free(twins->threads.items[i].voices.items);
	free(twins->threads.items);
	pd_index_free(&twins->index);
}
