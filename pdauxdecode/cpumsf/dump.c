/* -D: CPU-MSF blocks and counter sets as text. */
#include <inttypes.h>

#include "pdauxdecode/cpumsf/cpumsf.h"

enum { COUNTER_SET_MARK = 0xfeef };

static void dump_pair(FILE *out, const struct block *block, size_t n)
{
	const struct basic_entry e = block_entry(block, n);
	size_t at = n * block->pair_size;
	const unsigned char *diagnostic = block->data + at + BASIC_SIZE;

	fprintf(out,
		"  +%04zx basic format=%04x U=%u T=%d W=%d P=%d AS=%u I=%d CL=%u LS=%d ASN=%04x "
		"address=%016" PRIx64 " GPP=%016" PRIx64 " HPP=%016" PRIx64 "\n",
		at, e.format, e.instructions, e.translating, e.waiting, e.user, e.address_space,
		e.invalid, e.level, e.limited, e.asn, e.address, e.guest_parameter,
		e.host_parameter);
	fprintf(out, "  +%04zx diagnostic format=%04x I=%d\n", at + BASIC_SIZE, be16dec(diagnostic),
		diagnostic[3] & 1);
}

void dump_blocks(FILE *out, struct pd_reader *in, const struct aux_data *data)
{
	static const char *const states[] = { "", ": not yet written", ": impossible sizes",
					      ": no clock base" };
	struct pd_cursor c = data->bytes;
	uint64_t offset = data->offset;

	for (const unsigned char *p; (p = pd_take(&c, 1, BLOCK_SIZE)); offset += BLOCK_SIZE) {
		const struct block block = block_parse(p, block_machine_type(&in->meta));
		const struct trailer *t = &block.trailer;

		fprintf(out, "block at byte %" PRIu64 ", CPU %d%s\n", offset, data->cpu,
			states[block.state]);
		for (size_t n = 0; n < block.count; n++)
			dump_pair(out, &block, n);
		fprintf(out,
			"  +%04x trailer F=%d A=%d T=%d basic=%u diagnostic=%u overflow=%" PRIu64
			" stamp=%016" PRIx64 " C=%d base=%016" PRIx64 " time=%" PRIu64 "\n",
			BLOCK_SIZE - TRAILER_SIZE, t->full, t->alert, t->extended, t->basic_size,
			t->diagnostic_size, t->overflow, t->stamp, t->has_base, t->base,
			block.time);
		if (block.state > BLOCK_UNWRITTEN)
			pd_reader_damage(in, offset, "CPU %d: damaged block%s", data->cpu,
					 states[block.state]);
	}
	if (pd_left(&c))
		pd_reader_damage(in, offset, "CPU %d: a block of %zu bytes, not 4096", data->cpu,
				 pd_left(&c));
}

static bool dump_set(FILE *out, struct pd_cursor *c)
{
	static const char *const names[] = { "basic", "problem-state", "crypto", "extended",
					     "MT-diagnostic" };
	const unsigned char *head = pd_take(c, 1, 8);

	if (!head || be16dec(head) != COUNTER_SET_MARK)
		return false;

	uint16_t set = be16dec(head + 2), count = be16dec(head + 4);
	const unsigned char *values = pd_take(c, count, 8);

	fprintf(out, "  set %u (%s), %u counters\n", set,
		set < PD_COUNT(names) ? names[set] : "unknown", count);
	for (size_t n = 0; values && n < count; n++)
		fprintf(out, "    %3zu %" PRIu64 "\n", n, be64dec(values + 8 * n));
	return values != NULL;
}

void dump_counters(FILE *out, struct pd_reader *in, uint64_t offset, const struct pd_sample *sample,
		   struct pd_cursor sets)
{
	bool ok = true;

	fprintf(out, "counter sets at byte %" PRIu64 ", CPU %d, time %" PRIu64 "\n", offset,
		sample->cpu, sample->time);
	while (ok && pd_left(&sets) > TRAILER_SIZE)
		ok = dump_set(out, &sets);

	const unsigned char *t = ok ? pd_take(&sets, 1, TRAILER_SIZE) : NULL;

	if (!t) {
		pd_reader_damage(in, offset,
				 "this sample's raw data is not counter sets and a trailer");
		return;
	}
	fprintf(out,
		"  trailer flags=%016" PRIx64 " versions=%u,%u speed=%u stamp=%016" PRIx64
		" base=%016" PRIx64 " machine=%x\n",
		be64dec(t), be16dec(t + 8), be16dec(t + 10), be32dec(t + 12), be64dec(t + 16),
		be64dec(t + 48), be16dec(t + 56));
}
