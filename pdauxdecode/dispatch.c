/*
 * AUX data names threads but not their processes.  So each payload is held for one round, until the
 * COMM and FORK records from before it have arrived.  Past HELD_MAX, the oldest is decoded early.
 * Its samples are older than the records around them, so a FINISHED_ROUND is passed on only when
 * queues_end_round() allows it.
 */
#include "pdauxdecode/dispatch.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "common/stream/order.h"
#include "pdauxdecode/auxtrace/synth.h"

enum { HELD_MAX = 16 << 20 };

/* An AUXTRACE record that is waiting to be decoded. */
struct payload {
	struct aux_data data;
	struct pd_chunk *chunk;
	size_t cost; /* the bytes that it keeps in memory and no earlier payload does */
	uint64_t round;
	STAILQ_ENTRY(payload) link;
};

enum phase { NO_AUX, DECODING, DECODED_BEFORE, UNDECODABLE };

struct dispatcher {
	struct aux_context ctx;
	bool strip;
	enum phase phase;
	const struct aux_decoder *decoder;
	void *state; /* the decoder's, while DECODING */
	STAILQ_HEAD(, payload) held;
	size_t held_bytes;
	uint64_t round, round_began; /* this round's number, and the latest time before it */
};

static const struct aux_decoder *const decoders[] = { &cpumsf_decoder, &pt_decoder, &spe_decoder };

const struct aux_decoder *aux_decoder_of_type(uint32_t number)
{
	for (size_t n = 0; n < PD_COUNT(decoders); n++)
		if (decoders[n]->number == number)
			return decoders[n];
	return NULL;
}

struct dispatcher *dispatcher_new(struct pd_reader *in, struct pd_writer *out,
				  const struct itrace *itrace, bool strip)
{
	struct dispatcher *d = pd_alloc(1, sizeof(*d));

	*d = (struct dispatcher){ .ctx = { .in = in, .out = out, .itrace = itrace },
				  .strip = strip };
	STAILQ_INIT(&d->held);
	return d;
}

/* Decode the payloads read before that round, and more if too much is held. */
static void decode_held(struct dispatcher *d, uint64_t round)
{
	for (struct payload *p;
	     (p = STAILQ_FIRST(&d->held)) && (p->round < round || d->held_bytes > HELD_MAX);) {
		STAILQ_REMOVE_HEAD(&d->held, link);
		p->data.collected = p->round < d->round ? d->round_began : d->ctx.queues.latest;
		d->decoder->decode(d->state, &p->data);
		aux_flush(&d->ctx);
		d->held_bytes -= p->cost;
		pd_chunk_release(p->chunk);
		free(p);
	}
}

static void hold(struct dispatcher *d, const struct pd_record *rec)
{
	uint64_t offset = pd_reader_offset(d->ctx.in, rec);
	struct aux_data data;

	if (!aux_data_parse(rec, offset, &data)) {
		pd_reader_malformed(d->ctx.in, offset, rec);
	} else if (!queues_note_data(&d->ctx.queues, data.queue, data.cpu, data.tid)) {
		pd_reader_damage(d->ctx.in, offset, "AUX queue %u is past the limit of %d",
				 data.queue, QUEUES_MAX);
	} else {
		struct payload *p = pd_alloc(1, sizeof(*p));
		struct pd_chunk *chunk = d->ctx.in->chunk;
		const struct payload *newest = STAILQ_LAST(&d->held, payload, link);
		bool shared = newest && newest->chunk == chunk;

		*p = (struct payload){ .data = data,
				       .chunk = pd_chunk_hold(chunk),
				       .cost = sizeof(*p) + (shared ? 0 : chunk->capacity),
				       .round = d->round };
		STAILQ_INSERT_TAIL(&d->held, p, link);
		d->held_bytes += p->cost;
	}
}

static enum phase start(struct dispatcher *d, const struct pd_record *info)
{
	struct aux_context *ctx = &d->ctx;
	struct pd_cursor c = pd_body(info);
	uint32_t number = pd_u32(&c);

	d->decoder = aux_decoder_of_type(number);
	if (!d->decoder) {
		pd_warn("%s: AUX data of kind %u is unknown, and passes through undecoded",
			d->ctx.in->name, number);
		return UNDECODABLE;
	}
	if (d->decoder->on_request && !*ctx->itrace->letters) {
		pd_warn("%s: its %s data passes through undecoded; --itrace=i makes samples of it",
			d->ctx.in->name, d->decoder->name);
		return UNDECODABLE;
	}
	itrace_check(ctx->itrace, d->decoder->name, d->decoder->letters);
	if (pd_meta_event_by_id(&d->ctx.in->meta, PD_DECODED_ID))
		return DECODED_BEFORE;
	pd_u32(&c);
	d->state = d->decoder->start(ctx, c, pd_reader_offset(d->ctx.in, info));
	aux_flush_others(ctx);
	return d->state ? DECODING : UNDECODABLE;
}

static void list_queues(struct dispatcher *d, const struct pd_record *rec)
{
	struct pd_cursor c = pd_body(rec);

	for (uint64_t n = pd_u64(&c); n && pd_left(&c) >= 32; n--) {
		pd_u64(&c);
		queues_await(&d->ctx.queues, pd_u64(&c));
		pd_take(&c, 2, 8);
	}
}

static void report_truncation(struct aux_context *ctx, const struct pd_record *aux,
			      const struct pd_sample *where)
{
	enum { CODE_LOST = 1 };
	struct pd_cursor c = pd_body(aux);
	uint64_t start = pd_u64(&c), end = start + pd_u64(&c);

	if (!(pd_u64(&c) & PERF_AUX_FLAG_TRUNCATED))
		return;
	aux_put_error(ctx, CODE_LOST, where, "Lost Auxiliary Trace Buffer");
	ctx->truncations[ctx->truncated++ % TRUNCATIONS_KEPT] =
	    (struct truncation){ where->cpu, where->tid, end };
}

/* The kernel writes these on each CPU that it traces, long before perf collects the data. */
static bool shows_tracing(uint32_t type)
{
	return type == PERF_RECORD_AUX || type == PERF_RECORD_ITRACE_START ||
	       type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static void note_tracing(struct dispatcher *d, const struct pd_record *rec)
{
	struct aux_context *ctx = &d->ctx;
	const struct pd_event *event = pd_event_of(&ctx->in->meta, rec);
	struct pd_sample where;

	if (!event || !pd_parse_trailer(event, rec, &where))
		return;
	if (rec->type == PERF_RECORD_AUX)
		report_truncation(ctx, rec, &where);
	if (d->decoder->on_request) {
		queues_expect(&ctx->queues, where.cpu, where.tid);
		threads_learn_switch(&ctx->threads, rec, &where);
	}
}

static void learn(struct dispatcher *d, const struct pd_record *rec)
{
	uint64_t time = pd_record_time(&d->ctx.in->meta, rec);
	struct pd_comm comm;
	struct pd_task task;

	queues_note_written(&d->ctx.queues, time, rec->size);
	if (rec->type == PERF_RECORD_COMM && pd_parse_comm(rec, &comm))
		threads_learn_pid(&d->ctx.threads, comm.tid, comm.pid, time);
	else if (rec->type == PERF_RECORD_FORK && pd_parse_task(rec, &task))
		threads_learn_pid(&d->ctx.threads, task.tid, task.pid, time);
	else if (d->phase == DECODING && shows_tracing(rec->type))
		note_tracing(d, rec);
	if (d->phase == DECODING && d->decoder->learn && rec->type != PERF_RECORD_SAMPLE)
		d->decoder->learn(d->state, rec, time);
}

static bool is_dropped(const struct dispatcher *d, uint32_t type)
{
	if (d->phase != DECODING && d->phase != DECODED_BEFORE)
		return false;
	if (type == PD_RECORD_AUXTRACE || type == PD_RECORD_AUXTRACE_INFO)
		return d->strip || d->decoder->on_request;
	return d->strip && d->decoder->on_request && shows_tracing(type);
}

static inline bool is_sample(const void *none, const struct pd_record *rec)
{
	(void)none;
	return rec->type == PERF_RECORD_SAMPLE;
}

void dispatcher_push(struct dispatcher *d, const struct pd_record *rec)
{
	if (rec->type == PD_RECORD_AUXTRACE_INFO && d->phase == NO_AUX)
		d->phase = start(d, rec);
	if (rec->type == PD_RECORD_FINISHED_ROUND && d->phase == DECODING) {
		decode_held(d, d->round);
		d->round++;
		d->round_began = d->ctx.queues.latest;
		if (!queues_end_round(&d->ctx.queues))
			return;
	}
	if (!is_dropped(d, rec->type))
		pd_pass(d->ctx.out, rec);
	if (rec->type == PD_RECORD_AUXTRACE && d->phase == DECODING) {
		hold(d, rec);
		decode_held(d, 0);
	} else if (rec->type == PD_RECORD_ID_INDEX) {
		list_queues(d, rec);
	} else if (rec->type == PD_RECORD_TIME_CONV) {
		d->ctx.clock = pd_parse_time_conv(rec);
	} else if (rec->type == PD_RECORD_BUILD_ID && *d->ctx.itrace->letters) {
		pd_put(&d->ctx.build_ids, rec->data, rec->size);
	} else if (rec->type < PD_RECORD_ATTR &&
		   (rec->type != PERF_RECORD_SAMPLE || d->phase == DECODING)) {
		learn(d, rec);
	} else if (rec->type == PERF_RECORD_SAMPLE && d->phase == NO_AUX) {
		pd_pass_while(d->ctx.out, d->ctx.in, is_sample, NULL);
	}
}

bool dispatcher_finish(struct dispatcher *d)
{
	decode_held(d, UINT64_MAX);
	if (d->phase == DECODING)
		d->decoder->finish(d->state);
	else if (d->phase == NO_AUX && strcspn(d->ctx.itrace->letters, "d"))
		pd_warn("%s: it has no trace for --itrace to decode", d->ctx.in->name);
	aux_flush(&d->ctx);
	threads_free(&d->ctx.threads);
	queues_free(&d->ctx.queues);
	free(d->ctx.records.data);
	free(d->ctx.build_ids.data);

	bool whole = !d->ctx.skipped;

	free(d);
	return whole;
}
