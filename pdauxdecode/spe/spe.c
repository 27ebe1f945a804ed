/*
 * Arm SPE data is a record for each sampled operation: a few packets, the last of which is an end
 * or a timestamp.  A record gives a sample of each event that it matches.
 */
#include "pdauxdecode/spe/spe.h"

#include <inttypes.h>
#include <stdlib.h>

#include "pdauxdecode/auxtrace/decoder.h"
#include "pdauxdecode/auxtrace/synth.h"
#include "pdauxdecode/spe/packet.h"

/* The names are perf's.  The last two do not depend on a record's EVENTS packet. */
static const struct event_type {
	char letter;
	const char *name;
	uint64_t events;
} event_types[] = {
	{ 'f', "l1d-miss", EVENT_L1_MISS },
	{ 'f', "l1d-access", EVENT_L1_ACCESS },
	{ 'm', "llc-miss", EVENT_LLC_MISS },
	{ 'm', "llc-access", EVENT_LLC_ACCESS },
	{ 't', "tlb-miss", EVENT_TLB_MISS },
	{ 't', "tlb-access", EVENT_TLB_ACCESS },
	{ 'b', "branch-miss", EVENT_MISPREDICTED },
	{ 'a', "remote-access", EVENT_REMOTE },
	{ 'M', "memory", 0 },
	{ 'i', "instructions", 0 },
};
enum { INSTRUCTIONS = PD_COUNT(event_types) - 1, MEMORY = INSTRUCTIONS - 1 };

struct spe {
	struct aux_context *ctx;
	struct cores cores;
	struct synth_event events[PD_COUNT(event_types)];
	unsigned chosen;	 /* a bit for each of the events that was declared */
	struct pd_sample sample; /* reused, since most of it stays zero */
	uint64_t period, records, unowned;
	PD_ARRAY(struct buffer_end) buffer_ends; /* by queue */
};

static void *start(struct aux_context *ctx, struct pd_cursor info, uint64_t offset)
{
	const struct itrace *itrace = ctx->itrace;
	const struct pd_meta *meta = &ctx->in->meta;
	struct synth synth = { .meta = meta, .out = &ctx->records };
	struct cores cores = { 0 };

	if (itrace->unit > UNIT_INSTRUCTIONS)
		pd_misuse("--itrace=%s: Arm SPE counts operations, not time; give a period such as "
			  "i100i",
			  itrace->text);
	if (cores_parse(&cores, ctx->in, info, offset))
		synth.source = synth_find_source(ctx->in, offset, cores.type, spe_decoder.name);
	if (!synth.source) {
		free(cores.all.items);
		return NULL;
	}

	struct spe *s = pd_alloc(1, sizeof(*s));

	*s =
	    (struct spe){ .ctx = ctx, .cores = cores, .period = itrace->unit ? itrace->period : 1 };
	for (size_t n = 0; n < PD_COUNT(event_types); n++) {
		if (!itrace_has(itrace, event_types[n].letter))
			continue;
		s->events[n] = synth_declare_event(
		    &synth, event_types[n].name,
		    n == INSTRUCTIONS ? PERF_COUNT_HW_INSTRUCTIONS : PERF_COUNT_HW_CPU_CYCLES,
		    n == INSTRUCTIONS ? s->period : 1,
		    PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC);
		s->chosen |= 1U << n;
	}
	return s;
}

static uint64_t time_of(struct spe *s, const struct operation *op, const struct aux_data *data)
{
	return op->cycles && s->ctx->clock.mult ? pd_time_of_cycles(&s->ctx->clock, op->cycles)
						: data->collected;
}

static void put_samples(struct spe *s, const struct operation *op, const struct aux_data *data,
			bool neoverse)
{
	struct pd_sample *sample = &s->sample;
	uint16_t mode = packet_level(op->pc) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;

	sample->ip = packet_address(op->pc);
	sample->time = time_of(s, op, data);
	sample->addr = packet_address(op->data_address);
	sample->weight = op->latency;
	sample->data_src = data_source_of(op, neoverse);
	aux_find_thread(s->ctx, data, op->has_tid ? op->tid : -1, sample->time, sample);
	s->unowned += sample->tid < 0;
	s->records++;
	for (unsigned left = s->chosen; left; left &= left - 1) {
		int n = __builtin_ctz(left);

		if (!(n == INSTRUCTIONS ? s->records % s->period == 0
		      : n == MEMORY	? op->loads || op->stores
					: op->events & event_types[n].events))
			continue;
		sample->period = s->events[n].attr.sample_period;
		synth_put_sample(&s->ctx->records, &s->events[n], mode, sample);
	}
	aux_advance(s->ctx, data->queue, sample->time);
}

static void add_packet(struct operation *op, const struct packet *p)
{
	op->begun = true;
	if (p->type == PACKET_ADDRESS && p->index == ADDRESS_PC) {
		op->pc = p->value;
		op->has_pc = true;
	} else if (p->type == PACKET_ADDRESS && p->index == ADDRESS_DATA) {
		op->data_address = p->value;
	} else if (p->type == PACKET_COUNTER && p->index == COUNTER_TOTAL) {
		op->latency = p->value;
	} else if (p->type == PACKET_OPERATION && p->index == CLASS_MEMORY) {
		op->stores = p->value & 1;
		op->loads = !op->stores;
	} else if (p->type == PACKET_CONTEXT) {
		op->tid = (int32_t)p->value;
		op->has_tid = true;
	} else if (p->type == PACKET_SOURCE) {
		op->source = p->value;
		op->has_source = true;
	} else if (p->type == PACKET_EVENTS) {
		op->events = p->value;
	} else if (p->type == PACKET_TIMESTAMP) {
		op->cycles = p->value;
	}
}

static struct buffer_end *buffer_end_of(struct spe *s, uint32_t queue)
{
	while (s->buffer_ends.count <= queue)
		*PD_PUSH(s->buffer_ends) = (struct buffer_end){ 0 };
	return &s->buffer_ends.items[queue];
}

static void decode(void *state, const struct aux_data *data)
{
	struct spe *s = state;
	bool neoverse = cores_like_neoverse(&s->cores, &s->ctx->in->meta, data->cpu),
	     damaged = false;
	struct operation op = { 0 };
	uint64_t begin = data->offset;
	struct buffer_end *last = buffer_end_of(s, data->queue);
	size_t used = overlap_find(last, data);

	for (struct pd_cursor c = { .pos = data->bytes.pos + used, .end = data->bytes.end };
	     pd_left(&c);) {
		uint64_t at = data->offset + (uint64_t)(c.pos - data->bytes.pos);
		struct packet packet = packet_take(&c);

		if (packet.type == PACKET_PADDING)
			continue;
		begin = op.begun ? begin : at;
		if (packet.type == PACKET_UNKNOWN && !damaged)
			AUX_SKIP(s->ctx, at, "skipped an SPE record with the unknown packet %#x",
				 c.pos[-1]);
		damaged |= packet.type == PACKET_UNKNOWN;
		add_packet(&op, &packet);
		if (packet.type != PACKET_END && packet.type != PACKET_TIMESTAMP)
			continue;
		if (!damaged && op.has_pc)
			put_samples(s, &op, data, neoverse);
		else if (!damaged)
			AUX_SKIP(s->ctx, begin, "skipped an SPE record with no address");
		op = (struct operation){ 0 };
		damaged = false;
		used = (size_t)(c.pos - data->bytes.pos);
	}
	overlap_note(last, data, used);
	if (op.begun && !damaged)
		AUX_SKIP(s->ctx, begin, "skipped an SPE record that is cut short");
}

static void finish(void *state)
{
	struct spe *s = state;
	const char *name = s->ctx->in->name;

	if (s->ctx->truncated)
		pd_warn("%s: data was lost while recording: %" PRIu64
			" AUX buffers were truncated; try a larger AUX area or a longer period",
			name, s->ctx->truncated);
	if (s->unowned)
		pd_warn("%s: the thread of %" PRIu64 " of %" PRIu64
			" SPE records is unknown; record with --switch-events",
			name, s->unowned, s->records);
	pd_note("%s: decoded %" PRIu64 " SPE records", name, s->records);
	free(s->cores.all.items);
	free(s->buffer_ends.items);
	free(s);
}

const struct aux_decoder spe_decoder = { .number = AUX_KIND_SPE,
					 .name = "Arm SPE",
					 .letters = "ifmtabM",
					 .on_request = true,
					 .start = start,
					 .decode = decode,
					 .finish = finish,
					 .dump = dump_spe };
