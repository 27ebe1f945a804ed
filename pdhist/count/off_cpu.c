#include "pdhist/count/off_cpu.h"

#include <byteswap.h>
#include <stdlib.h>

enum pd_timing off_cpu_timing(struct off_cpu *w, const struct pd_meta *meta,
			      const struct pd_event *event)
{
	while (w->timings.count <= event->index)
		*PD_PUSH(w->timings) = 0;
	if (!w->timings.items[event->index])
		w->timings.items[event->index] = (uint8_t)(1 + pd_event_timing(meta, event));
	return w->timings.items[event->index] - 1;
}

bool off_cpu_is_packed(const struct pd_meta *meta, const struct pd_event *event)
{
	return event->attr.sample_type & PERF_SAMPLE_RAW &&
	       pd_event_timing(meta, event) == PD_TIMING_WAIT;
}

/* The raw data is the pid and tid, the nanoseconds, a call chain, and a cgroup. */
bool off_cpu_unpack(struct off_cpu *w, const struct pd_meta *meta, struct pd_sample *sample,
		    uint16_t *mode)
{
	struct pd_cursor c = pd_cursor_of(sample->raw.data, sample->raw.count);
	bool foreign = meta->foreign_payloads;
	uint32_t pid = pd_u32(&c), tid = pd_u32(&c);
	uint64_t period = pd_u64(&c), count = pd_u64(&c);

	count = foreign ? bswap_64(count) : count;

	const struct pd_items words = { pd_take(&c, count, 8), count };

	if (c.overrun)
		return false;
	sample->pid = (int32_t)(foreign ? bswap_32(pid) : pid);
	sample->tid = (int32_t)(foreign ? bswap_32(tid) : tid);
	sample->period = foreign ? bswap_64(period) : period;
	sample->ip = w->chain.size = 0;
	for (uint64_t n = 0; n < count; n++) {
		uint64_t word = foreign ? bswap_64(pd_word(&words, n)) : pd_word(&words, n);

		pd_put64(&w->chain, word);
		sample->ip = sample->ip || word >= (uint64_t)PERF_CONTEXT_MAX ? sample->ip : word;
	}
	sample->callchain = (struct pd_items){ w->chain.data, count };
	*mode = PERF_RECORD_MISC_USER;
	return true;
}

void off_cpu_free(struct off_cpu *w)
{
	free(w->timings.items);
	free(w->chain.data);
}
