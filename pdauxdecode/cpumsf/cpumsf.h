/* The parts of the decoder for the CPU-Measurement Sampling Facility of IBM Z (s390). */
#pragma once

#include <stdio.h>
#include <sys/endian.h>

#include "common/base/map.h"
#include "common/record/meta.h"
#include "common/record/record.h"
#include "common/stream/reader.h"
#include "pdauxdecode/auxtrace/aux_data.h"

/* The 4 KB blocks that the facility fills in diagnostic mode.  Every field is big-endian. */

enum {
	CONFIG_COUNTERS = 0xbc000,
	BLOCK_SIZE = 4096,
	TRAILER_SIZE = 64,
	BASIC_SIZE = 32,
};

struct trailer {
	bool full, alert, extended, has_base;
	uint16_t basic_size, diagnostic_size; /* as the block states them; 0 on old machines */
	uint64_t overflow, stamp, base;
};

enum block_state { BLOCK_GOOD, BLOCK_UNWRITTEN, BLOCK_BAD_SIZES, BLOCK_NO_CLOCK };

struct block {
	const unsigned char *data;
	struct trailer trailer;
	enum block_state state;
	/* Of basic and diagnostic entries; 0 if the sizes are impossible. */
	size_t pair_size, count;
	uint64_t time; /* of the last entry, in nanoseconds */
};

struct basic_entry {
	uint16_t format, asn;
	uint8_t instructions, address_space, level;
	bool translating, waiting, user, invalid, limited;
	uint64_t address, guest_parameter, host_parameter;
};

/* The machine type that the CPUID feature gives, such as 2964; 0 if there is none. */
unsigned block_machine_type(const struct pd_meta *meta);

struct block block_parse(const unsigned char data[BLOCK_SIZE], unsigned machine_type);

static inline struct basic_entry block_entry(const struct block *block, size_t n)
{
	const unsigned char *p = block->data + n * block->pair_size;

	return (struct basic_entry){
		.format = be16dec(p),
		.instructions = p[2] & 0x0f,
		.translating = p[3] & 0x20,
		.waiting = p[3] & 0x10,
		.user = p[3] & 0x08,
		.address_space = p[3] >> 1 & 3,
		.invalid = p[3] & 0x01,
		.level = p[4] >> 6,
		.limited = p[4] & 0x10,
		.asn = be16dec(p + 6),
		.address = be64dec(p + 8),
		.guest_parameter = be64dec(p + 16),
		.host_parameter = be64dec(p + 24),
	};
}

/* -D: CPU-MSF blocks and counter sets as text. */

void dump_blocks(FILE *out, struct pd_reader *in, const struct aux_data *data);

/* sets is the raw data of the sample at offset, without its padding. */
void dump_counters(FILE *out, struct pd_reader *in, uint64_t offset, const struct pd_sample *sample,
		   struct pd_cursor sets);

/* --dump-dir: each CPU's raw data, in the files aux.smp.XX and aux.ctr.XX. */

struct dump_dir { /* set folder, or leave it NULL to write nothing; zero the rest */
	const char *folder;
	struct pd_map begun; /* the paths that this run has written to, by type and CPU */
	bool failed;
};

enum dump_type { DUMP_SAMPLES, DUMP_COUNTERS };

/* The first file that cannot be written causes a warning. */
void dump_dir_append(struct dump_dir *dir, enum dump_type type, int32_t cpu, struct pd_cursor data);
void dump_dir_free(struct dump_dir *dir);
