#include "pdauxdecode/cpumsf/samples.h"

#include <stdlib.h>

#include "common/record/event_name.h"

enum {
	FIELDS = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
		 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD,
	FIXED_FIELDS = FIELDS | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID,
	LEVEL_HOST = 1,
	LEVEL_GUEST = 2,
	HOST_ASN = 0xffff,
};

static void announce(struct sampler *s, const struct pd_meta *meta, const struct pd_event *source,
		     struct pd_buffer *out)
{
	char *name = pd_event_name(meta, source);

	s->id = DECODED_ID;
	s->attr.sample_type = FIELDS;
	s->attr.read_format = meta->events.items[0]->attr.read_format; /* perf wants them equal */
	s->attr.sample_period = 1;
	s->attr.freq = s->attr.mmap = s->attr.mmap2 = s->attr.comm = s->attr.task = 0;
	pd_put_attr(out, &s->attr, PERF_ATTR_SIZE_VER5, &s->id, 1);
	pd_put_event_name(out, s->id, name);
	free(name);
}

bool sampler_init(struct sampler *s, const struct pd_meta *meta, const struct pd_event *source,
		  struct pd_buffer *out)
{
	s->attr = source->attr;
	s->id = source->ids.count ? source->ids.items[0] : 0;
	s->frequency = s->attr.freq ? s->attr.sample_freq : 0;
	/* Without IDENTIFIER all events must share one layout, so the source's own has to do. */
	if (meta->events.items[0]->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		announce(s, meta, source, out);
	else if (s->attr.sample_type & ~(uint64_t)FIXED_FIELDS)
		return false;
	else /* no sample has this id, but it tells a second run that the work is done */
		pd_put_pieces(out, PD_UPDATE_IDS, 0, &(uint64_t){ DECODED_ID }, 8);
	s->layout = pd_layout_of(&s->attr);
	return true;
}

static uint16_t mode_of(const struct basic_entry *e)
{
	bool guest = e->level == LEVEL_GUEST ||
		     (e->level != LEVEL_HOST && (e->guest_parameter || e->asn != HOST_ASN));

	if (guest)
		return e->user ? PERF_RECORD_MISC_GUEST_USER : PERF_RECORD_MISC_GUEST_KERNEL;
	return e->user ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL;
}

/* The block's time is that of its last entry. */
static uint64_t time_of(const struct sampler *s, const struct block *block, size_t n,
			uint64_t not_before)
{
	uint64_t earlier =
	    s->frequency ? (block->count - 1 - n) * UINT64_C(1000000000) / s->frequency : 0;
	uint64_t time = block->time > earlier ? block->time - earlier : 0;

	return time > not_before ? time : not_before;
}

static inline void set(unsigned char *sample, size_t offset, const void *value)
{
	if (offset)
		memcpy(sample + offset, value, 8);
}

void sampler_put(struct sampler *s, const struct block *block, size_t n, int32_t cpu,
		 uint64_t not_before, struct pd_buffer *out)
{
	const struct basic_entry e = block_entry(block, n);
	const struct pd_layout *l = &s->layout;

	if (e.invalid || e.limited || (e.user ? s->attr.exclude_user : s->attr.exclude_kernel))
		return;

	struct perf_event_header header = { PERF_RECORD_SAMPLE, mode_of(&e), l->fixed };
	unsigned char *sample = memset(pd_extend(out, l->fixed), 0, l->fixed);
	uint64_t time = time_of(s, block, n, not_before);
	int32_t tid = (int32_t)(uint32_t)e.host_parameter;

	memcpy(sample, &header, sizeof(header));
	set(sample, l->id, &s->id);
	set(sample, l->ip, &e.address);
	set(sample, l->tid, (int32_t[]){ tids_process(&s->tids, tid, time), tid });
	set(sample, l->time, &time);
	set(sample, l->cpu, (int32_t[]){ cpu, 0 });
	set(sample, l->period, &(uint64_t){ 1 });
}
