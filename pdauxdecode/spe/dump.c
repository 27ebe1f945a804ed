/* -D: SPE packets as text. */
#include <inttypes.h>

#include "pdauxdecode/spe/packet.h"
#include "pdauxdecode/spe/spe.h"

static void dump_events(FILE *out, uint64_t events)
{
	static const char *const names[] = { "exception", "retired",	   "l1d-access",
					     "l1d-miss",  "tlb-access",	   "tlb-miss",
					     "not-taken", "branch-miss",   "llc-access",
					     "llc-miss",  "remote-access", "misaligned" };

	fputs("events", out);
	for (unsigned bit = 0; bit < 64; bit++)
		if (events >> bit & 1 && bit < PD_COUNT(names))
			fprintf(out, " %s", names[bit]);
		else if (events >> bit & 1)
			fprintf(out, " bit-%u", bit);
}

static void dump_address(FILE *out, const struct packet *p)
{
	if (p->index <= ADDRESS_TARGET)
		fprintf(out, "%s %#" PRIx64 " el%u", p->index == ADDRESS_PC ? "pc" : "target",
			packet_address(p->value), packet_level(p->value));
	else if (p->index == ADDRESS_DATA)
		fprintf(out, "data %#" PRIx64, p->value);
	else if (p->index == ADDRESS_PHYSICAL)
		fprintf(out, "physical %#" PRIx64, p->value << 8 >> 8);
	else
		fprintf(out, "address-%u %#" PRIx64, p->index, p->value);
}

static void dump_packet(FILE *out, const struct packet *p)
{
	static const char *const counters[] = { "total", "issue", "translation" };
	static const char *const classes[] = { "other", "load", "branch", "reserved" };

	if (p->type == PACKET_EVENTS)
		dump_events(out, p->value);
	else if (p->type == PACKET_ADDRESS)
		dump_address(out, p);
	else if (p->type == PACKET_COUNTER && p->index < PD_COUNT(counters))
		fprintf(out, "latency %s %" PRIu64, counters[p->index], p->value);
	else if (p->type == PACKET_COUNTER)
		fprintf(out, "counter-%u %" PRIu64, p->index, p->value);
	else if (p->type == PACKET_OPERATION)
		fprintf(out, "operation %s %#" PRIx64,
			p->index == CLASS_MEMORY && p->value & 1 ? "store" : classes[p->index & 3],
			p->value);
	else if (p->type == PACKET_CONTEXT)
		fprintf(out, "context el%u %" PRIu64, p->index + 1, p->value);
	else if (p->type == PACKET_SOURCE || p->type == PACKET_TIMESTAMP)
		fprintf(out, "%s %" PRIu64, p->type == PACKET_SOURCE ? "source" : "timestamp",
			p->value);
	else
		fputs(p->type == PACKET_END ? "end" : "bad packet", out);
}

void dump_spe(FILE *out, struct pd_reader *in, const struct aux_data *data)
{
	fprintf(out, "Arm SPE data at byte %" PRIu64 ", CPU %d, thread %d\n", data->offset,
		data->cpu, data->tid);
	for (struct pd_cursor c = data->bytes; pd_left(&c);) {
		size_t at = (size_t)(c.pos - data->bytes.pos);
		struct packet packet = packet_take(&c);

		if (packet.type == PACKET_PADDING)
			continue;
		fprintf(out, "  +%06zx ", at);
		dump_packet(out, &packet);
		fputc('\n', out);
		if (packet.type >= PACKET_UNKNOWN)
			pd_reader_damage(in, data->offset + at, "a bad SPE packet");
	}
}
