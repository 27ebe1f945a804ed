/* Parsing a block's trailer, and counting its entries. */
#include <stdlib.h>

#include "pdauxdecode/cpumsf/cpumsf.h"

enum { DIAGNOSTIC_MIN = 4 }; /* its format code and flags */

unsigned block_machine_type(const struct pd_meta *meta)
{
	const char *comma = strchr(pd_feature_text(meta, PD_FEATURE_CPUID), ',');

	return comma ? (unsigned)strtoul(comma + 1, NULL, 10) : 0;
}

/* Machines up to the z13 do not state the size of a diagnostic entry. */
static size_t implied_diagnostic_size(unsigned machine_type)
{
	static const struct {
		unsigned first_type; /* each has a smaller sibling, numbered one higher */
		size_t size;
	} machines[] = { { 2097, 64 }, { 2817, 74 }, { 2827, 85 }, { 2964, 112 } };

	for (size_t n = 0; n < PD_COUNT(machines); n++)
		if (machine_type - machines[n].first_type <= 1)
			return machines[n].size;
	return 0;
}

static struct trailer parse_trailer(const unsigned char *p)
{
	bool extended = p[0] & 0x20;

	return (struct trailer){
		.full = p[0] & 0x80,
		.alert = p[0] & 0x40,
		.extended = extended,
		.basic_size = be16dec(p + 4),
		.diagnostic_size = be16dec(p + 6),
		.overflow = be64dec(p + 8),
		.stamp = be64dec(p + 16 + extended), /* after an epoch byte */
		.has_base = p[48] & 0x80,
		.base = be64dec(p + 56),
	};
}

struct block block_parse(const unsigned char data[BLOCK_SIZE], unsigned machine_type)
{
	struct block b = { .data = data,
			   .trailer = parse_trailer(data + BLOCK_SIZE - TRAILER_SIZE) };
	bool stated = b.trailer.basic_size || b.trailer.diagnostic_size;
	size_t diagnostic =
	    stated ? b.trailer.diagnostic_size : implied_diagnostic_size(machine_type);
	uint64_t ticks = b.trailer.stamp - b.trailer.base;

	if ((!stated || b.trailer.basic_size == BASIC_SIZE) && diagnostic >= DIAGNOSTIC_MIN &&
	    diagnostic <= BLOCK_SIZE - TRAILER_SIZE - BASIC_SIZE)
		b.pair_size = BASIC_SIZE + diagnostic;
	while (b.pair_size && (b.count + 1) * b.pair_size <= BLOCK_SIZE - TRAILER_SIZE &&
	       be16dec(data + b.count * b.pair_size))
		b.count++;
	b.time = ticks / 512 * 125 + ticks % 512 * 125 / 512;
	b.state = !b.trailer.full	? BLOCK_UNWRITTEN
		  : !b.pair_size	? BLOCK_BAD_SIZES
		  : !b.trailer.has_base ? BLOCK_NO_CLOCK
					: BLOCK_GOOD;
	return b;
}
