/* Decodes s390 CPU-MSF data, in which each entry of a block is one sample. */
#include "pdauxdecode/cpumsf/cpumsf.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/record/event_name.h"
#include "pdauxdecode/auxtrace/decoder.h"
#include "pdauxdecode/auxtrace/synth.h"

enum {
	FIELDS = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
		 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD,
	FIXED_FIELDS = FIELDS | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID,
	LEVEL_HOST = 1,
	LEVEL_GUEST = 2,
	HOST_ASN = 0xffff,
};

struct cpumsf {
	struct aux_context *ctx;
	struct synth_event event;
	struct pd_sample sample; /* reused, since most of it stays zero */
	uint64_t frequency;	 /* 0 if the event has a period */
	uint64_t blocks, overflowed;
};

static void declare_event(struct cpumsf *d, const struct pd_event *source)
{
	const struct pd_meta *meta = &d->ctx->in->meta;
	struct pd_buffer *out = &d->ctx->records;
	struct perf_event_attr *attr = &d->event.attr;
	char *name = pd_event_name(meta, source);

	d->event.id = PD_DECODED_ID;
	attr->sample_type = FIELDS;
	attr->read_format = meta->events.items[0]->attr.read_format; /* perf wants them equal */
	attr->sample_period = 1;
	attr->freq = attr->mmap = attr->mmap2 = attr->comm = attr->task = 0;
	pd_put_attr(out, attr, PERF_ATTR_SIZE_VER5, &d->event.id, 1);
	pd_put_event_name(out, d->event.id, name);
	free(name);
}

/* Returns false if the new samples could not be told from those of the other events. */
static bool choose_event(struct cpumsf *d, const struct pd_event *source)
{
	const struct pd_meta *meta = &d->ctx->in->meta;

	d->event.attr = source->attr;
	d->event.id = source->ids.count ? source->ids.items[0] : 0;
	d->frequency = d->event.attr.freq ? d->event.attr.sample_freq : 0;
	/*
	 * Without IDENTIFIER all events must share one layout, so the source event gets the
	 * samples.
	 */
	if (meta->events.items[0]->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		declare_event(d, source);
	else if (d->event.attr.sample_type & ~(uint64_t)FIXED_FIELDS)
		return false;
	else /* no sample has this id, but it tells a second run that the work is done */
		pd_put_pieces(&d->ctx->records, PD_UPDATE_IDS, 0, &(uint64_t){ PD_DECODED_ID }, 8);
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
static uint64_t time_of(const struct cpumsf *d, const struct block *block, size_t n,
			uint64_t not_before)
{
	uint64_t earlier =
	    d->frequency ? (block->count - 1 - n) * UINT64_C(1000000000) / d->frequency : 0;
	uint64_t time = block->time > earlier ? block->time - earlier : 0;

	return time > not_before ? time : not_before;
}

static void put_sample(struct cpumsf *d, const struct block *block, size_t n, int32_t cpu,
		       uint64_t not_before)
{
	const struct basic_entry e = block_entry(block, n);
	const struct perf_event_attr *attr = &d->event.attr;

	if (e.invalid || e.limited || (e.user ? attr->exclude_user : attr->exclude_kernel))
		return;

	struct pd_sample *sample = &d->sample;

	sample->ip = e.address;
	sample->time = time_of(d, block, n, not_before);
	sample->tid = (int32_t)(uint32_t)e.host_parameter;
	sample->pid = threads_pid(&d->ctx->threads, sample->tid, sample->time);
	sample->cpu = cpu;
	sample->period = 1;
	synth_put_sample(&d->ctx->records, &d->event, mode_of(&e), sample);
}

static void *start(struct aux_context *ctx, struct pd_cursor info, uint64_t offset)
{
	const struct pd_meta *meta = &ctx->in->meta;
	const struct pd_event *source = NULL;
	struct cpumsf *d = pd_alloc(1, sizeof(*d));

	(void)info;
	d->ctx = ctx;
	for (size_t n = meta->events.count; n--;)
		if (meta->events.items[n]->attr.config == PD_CONFIG_CPUMSF)
			source = meta->events.items[n];
	if (source && choose_event(d, source))
		return d;
	pd_reader_damage(ctx->in, offset, "the CPU-MSF data stays undecoded: %s",
			 source ? "its event has variable fields and no PERF_SAMPLE_IDENTIFIER"
				: "no event is rbd000");
	free(d);
	return NULL;
}

static void decode_block(struct cpumsf *d, const struct block *block, const struct aux_data *data,
			 uint64_t offset)
{
	uint64_t reached = aux_reached(d->ctx, data->queue);

	for (size_t n = 0; n < block->count; n++) {
		uint16_t format = block_entry(block, n).format;

		if (format == 1)
			put_sample(d, block, n, data->cpu, reached);
		else
			AUX_SKIP(d->ctx, offset + n * block->pair_size,
				 "CPU %d: skipped an entry with the format code %#x, not 1",
				 data->cpu, format);
	}
	aux_advance(d->ctx, data->queue, block->time);
	d->overflowed += block->trailer.overflow;
	d->blocks++;
}

static void decode(void *state, const struct aux_data *data)
{
	struct cpumsf *d = state;
	unsigned machine_type = block_machine_type(&d->ctx->in->meta);
	struct pd_cursor c = data->bytes;
	uint64_t offset = data->offset;

	for (const unsigned char *p; (p = pd_take(&c, 1, BLOCK_SIZE)); offset += BLOCK_SIZE) {
		struct block block = block_parse(p, machine_type);

		if (block.state == BLOCK_GOOD)
			decode_block(d, &block, data, offset);
		else if (block.state == BLOCK_BAD_SIZES)
			AUX_SKIP(d->ctx, offset,
				 "CPU %d: skipped a block whose entries cannot "
				 "have %u and %u bytes on a machine of type %u",
				 data->cpu, block.trailer.basic_size, block.trailer.diagnostic_size,
				 machine_type);
		else if (block.state == BLOCK_NO_CLOCK)
			AUX_SKIP(d->ctx, offset,
				 "CPU %d: skipped a block with no clock base, "
				 "and so no times",
				 data->cpu);
	}
	if (pd_left(&c))
		AUX_SKIP(d->ctx, offset, "CPU %d: skipped a block of %zu bytes, not 4096",
			 data->cpu, pd_left(&c));
}

static void finish(void *state)
{
	struct cpumsf *d = state;
	const char *name = d->ctx->in->name;

	if (d->ctx->truncated || d->overflowed)
		pd_warn("%s: data was lost while recording: %" PRIu64
			" AUX buffers were truncated, and "
			"%" PRIu64 " samples overflowed; try a larger AUX area or a lower -F",
			name, d->ctx->truncated, d->overflowed);
	pd_note("%s: decoded %" PRIu64 " blocks", name, d->blocks);
	free(d);
}

const struct aux_decoder cpumsf_decoder = { .number = PD_AUX_KIND_CPUMSF,
					    .name = "CPU-MSF",
					    .letters = "d",
					    .start = start,
					    .decode = decode,
					    .finish = finish,
					    .dump = dump_blocks };
