/*
 * AUX data names threads but not their processes, so each payload is held for a round, until
 * the COMM and FORK records from before it are in; past HELD_MAX, the oldest is decoded early.
 * Its samples are older than the records around them, so a FINISHED_ROUND is passed on only
 * when queues.h allows it.
 */
#include "pdauxdecode/decoder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "common/record/sideband.h"
#include "common/stream/order.h"
#include "pdauxdecode/cpumsf/samples.h"
#include "pdauxdecode/queues.h"

enum { HELD_MAX = 16 << 20, SAMPLES_BUFFERED = 64 << 10 };

/* It waits a round, so that the COMM and FORK records from before it are in. */
struct payload {
	struct aux_data data;
	struct pd_chunk *chunk;
	size_t cost; /* the memory that it is the first to keep in use */
	uint64_t round;
	STAILQ_ENTRY(payload) link;
};

enum stage { NO_AUX, DECODING, DECODED_BEFORE, UNDECODABLE };

struct decoder {
	struct pd_reader *in;
	struct pd_writer *out;
	bool strip;
	enum stage stage;
	struct sampler sampler;
	struct queues queues;
	STAILQ_HEAD(, payload) held;
	const struct payload *newest; /* of those, if there are any */
	size_t held_bytes;
	uint64_t round;
	struct pd_buffer records;
	uint64_t blocks, truncated, overflowed;
	bool skipped;
};

/* The stream around a damaged trace is sound, so later stages take it as a loss. */
#define SKIP(d, ...) ((d)->skipped = true, pd_reader_report((d)->in, __VA_ARGS__))

struct decoder *decoder_new(struct pd_reader *in, struct pd_writer *out, bool strip)
{
	struct decoder *d = pd_alloc(1, sizeof(*d));

	*d = (struct decoder){ .in = in, .out = out, .strip = strip };
	STAILQ_INIT(&d->held);
	return d;
}

static void decode_block(struct decoder *d, const struct block *block, const struct aux_data *data,
			 uint64_t offset)
{
	struct queue *queue = queues_await(&d->queues, data->queue);
	size_t before = d->records.size;

	for (size_t n = 0; n < block->count; n++) {
		uint16_t format = block_entry(block, n).format;

		if (format == 1)
			sampler_put(&d->sampler, block, n, data->cpu, queue->reached, &d->records);
		else
			SKIP(d, offset + n * block->pair_size,
			     "CPU %d: skipped an entry with the format code %#x, not 1", data->cpu,
			     format);
	}
	if (queue->reached < block->time)
		queue->reached = block->time;
	queues_note_written(&d->queues, queue->reached, d->records.size - before);
	d->overflowed += block->trailer.overflow;
	d->blocks++;
}

static void write_samples(struct decoder *d)
{
	pd_write_kernel_records(d->out, d->records.data, d->records.size);
	d->records.size = 0;
}

static void decode(struct decoder *d, const struct aux_data *data)
{
	unsigned machine_type = block_machine_type(&d->in->meta);
	struct pd_cursor c = data->blocks;
	uint64_t offset = data->offset;

	for (const unsigned char *p; (p = pd_take(&c, 1, BLOCK_SIZE)); offset += BLOCK_SIZE) {
		struct block block = block_parse(p, machine_type);

		if (block.state == BLOCK_GOOD)
			decode_block(d, &block, data, offset);
		else if (block.state == BLOCK_BAD_SIZES)
			SKIP(d, offset,
			     "CPU %d: skipped a block whose entries cannot "
			     "have %u and %u bytes on a machine of type %u",
			     data->cpu, block.trailer.basic_size, block.trailer.diagnostic_size,
			     machine_type);
		else if (block.state == BLOCK_NO_CLOCK)
			SKIP(d, offset,
			     "CPU %d: skipped a block with no clock base, "
			     "and so no times",
			     data->cpu);
		if (d->records.size >= SAMPLES_BUFFERED)
			write_samples(d);
	}
	if (pd_left(&c))
		SKIP(d, offset, "CPU %d: skipped a block of %zu bytes, not 4096", data->cpu,
		     pd_left(&c));
	write_samples(d);
}

/* Decode what was read before that round, and more if too much is held. */
static void decode_held(struct decoder *d, uint64_t round)
{
	for (struct payload *p;
	     (p = STAILQ_FIRST(&d->held)) && (p->round < round || d->held_bytes > HELD_MAX);) {
		STAILQ_REMOVE_HEAD(&d->held, link);
		decode(d, &p->data);
		d->held_bytes -= p->cost;
		pd_chunk_release(p->chunk);
		free(p);
	}
}

static void hold(struct decoder *d, const struct pd_record *rec)
{
	uint64_t offset = pd_reader_offset(d->in, rec);
	struct aux_data data;

	if (!aux_data_parse(rec, offset, &data)) {
		pd_reader_malformed(d->in, offset, rec);
	} else if (!queues_await(&d->queues, data.queue)) {
		pd_reader_damage(d->in, offset, "AUX queue %u is past the limit of %d", data.queue,
				 QUEUES_MAX);
	} else {
		struct payload *p = pd_alloc(1, sizeof(*p));
		struct pd_chunk *chunk = d->in->chunk;
		bool shared = !STAILQ_EMPTY(&d->held) && d->newest->chunk == chunk;

		*p = (struct payload){ .data = data,
				       .chunk = pd_chunk_hold(chunk),
				       .cost = sizeof(*p) + (shared ? 0 : chunk->capacity),
				       .round = d->round };
		STAILQ_INSERT_TAIL(&d->held, p, link);
		d->newest = p;
		d->held_bytes += p->cost;
	}
}

static void write_records(struct decoder *d)
{
	pd_write_records(d->out, d->records.data, d->records.size);
	d->records.size = 0;
}

static enum stage start(struct decoder *d, const struct pd_record *info)
{
	const struct pd_meta *meta = &d->in->meta;
	const struct pd_event *source = NULL;
	struct pd_cursor c = pd_body(info);
	uint32_t kind = pd_u32(&c);

	if (kind != PD_AUX_KIND_CPUMSF) {
		pd_warn("%s: AUX data of kind %u is not s390 CPU-MSF, and passes through undecoded",
			d->in->name, kind);
		return UNDECODABLE;
	}
	if (pd_meta_event_by_id(meta, DECODED_ID))
		return DECODED_BEFORE;
	for (size_t n = meta->events.count; n--;)
		if (meta->events.items[n]->attr.config == PD_CONFIG_CPUMSF)
			source = meta->events.items[n];
	if (source && sampler_init(&d->sampler, meta, source, &d->records)) {
		write_records(d);
		return DECODING;
	}
	pd_reader_damage(d->in, pd_reader_offset(d->in, info),
			 "the CPU-MSF data stays undecoded: %s",
			 source ? "its event has variable fields and no PERF_SAMPLE_IDENTIFIER"
				: "no event is rbd000");
	return UNDECODABLE;
}

static void list_queues(struct decoder *d, const struct pd_record *rec)
{
	struct pd_cursor c = pd_body(rec);

	for (uint64_t n = pd_u64(&c); n && pd_left(&c) >= 32; n--) {
		pd_u64(&c);
		queues_await(&d->queues, pd_u64(&c));
		pd_take(&c, 2, 8);
	}
}

static void report_truncation(struct decoder *d, const struct pd_record *rec)
{
	enum { ERROR_ITRACE = 1, CODE_LOST = 1, FORMAT_WITH_TIME = 1 };
	static const char text[64] = "Lost Auxiliary Trace Buffer";
	const struct pd_event *event = pd_event_of(&d->in->meta, rec);
	struct pd_cursor c = pd_body(rec);
	struct pd_sample where;

	pd_take(&c, 2, 8);
	if (!(pd_u64(&c) & PERF_AUX_FLAG_TRUNCATED) || !event ||
	    !pd_parse_trailer(event, rec, &where))
		return;

	size_t start = pd_record_begin(&d->records, PD_RECORD_AUXTRACE_ERROR, 0);

	pd_put(&d->records,
	       (int32_t[]){ ERROR_ITRACE, CODE_LOST, where.cpu, where.pid, where.tid,
			    FORMAT_WITH_TIME },
	       24);
	pd_put64(&d->records, 0); /* the address */
	pd_put64(&d->records, where.time);
	pd_put(&d->records, text, sizeof(text));
	pd_record_end(&d->records, start);
	write_records(d);
	d->truncated++;
}

static void learn(struct decoder *d, const struct pd_record *rec)
{
	uint64_t time = pd_record_time(&d->in->meta, rec);
	struct pd_comm comm;
	struct pd_task task;

	queues_note_written(&d->queues, time, rec->size);
	if (rec->type == PERF_RECORD_COMM && pd_parse_comm(rec, &comm))
		tids_learn(&d->sampler.tids, comm.tid, comm.pid, time);
	else if (rec->type == PERF_RECORD_FORK && pd_parse_task(rec, &task))
		tids_learn(&d->sampler.tids, task.tid, task.pid, time);
	else if (rec->type == PERF_RECORD_AUX && d->stage == DECODING)
		report_truncation(d, rec);
}

void decoder_push(struct decoder *d, const struct pd_record *rec)
{
	bool is_aux = rec->type == PD_RECORD_AUXTRACE || rec->type == PD_RECORD_AUXTRACE_INFO;

	if (rec->type == PD_RECORD_AUXTRACE_INFO && d->stage == NO_AUX)
		d->stage = start(d, rec);
	if (rec->type == PD_RECORD_FINISHED_ROUND && d->stage == DECODING) {
		decode_held(d, d->round++);
		if (!queues_end_round(&d->queues))
			return;
	}
	if (!is_aux || !d->strip || d->stage == NO_AUX || d->stage == UNDECODABLE)
		pd_pass(d->out, rec);
	if (rec->type == PD_RECORD_AUXTRACE && d->stage == DECODING) {
		hold(d, rec);
		decode_held(d, 0);
	} else if (rec->type == PD_RECORD_ID_INDEX) {
		list_queues(d, rec);
	} else if (rec->type < PD_RECORD_ATTR &&
		   (rec->type != PERF_RECORD_SAMPLE || d->stage == DECODING)) {
		learn(d, rec);
	}
}

bool decoder_finish(struct decoder *d)
{
	decode_held(d, UINT64_MAX);
	if (d->truncated || d->overflowed)
		pd_warn("%s: data was lost while recording: %" PRIu64
			" AUX buffers were truncated, and "
			"%" PRIu64 " samples overflowed; try a larger AUX area or a lower -F",
			d->in->name, d->truncated, d->overflowed);
	pd_note("%s: decoded %" PRIu64 " blocks", d->in->name, d->blocks);
	tids_free(&d->sampler.tids);
	free(d->queues.all.items);
	free(d->records.data);

	bool whole = !d->skipped;

	free(d);
	return whole;
}
