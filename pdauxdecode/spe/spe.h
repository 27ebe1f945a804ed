/* The parts of the decoder for Arm's Statistical Profiling Extension. */
#pragma once

#include "pdauxdecode/auxtrace/decoder.h"

/* The cores that wrote the data, as the recording describes them. */

struct core {
	uint64_t cpu;
	uint64_t midr; /* the register that names its design */
};

struct cores {			   /* zero it to begin, and free(all.items) to end */
	uint64_t type;		   /* of the SPE event */
	PD_ARRAY(struct core) all; /* by CPU; those that have SPE, if the recording lists them */
};

/* Parse the AUXTRACE_INFO record at offset.  If it is bad, report it and return false. */
bool cores_parse(struct cores *cores, struct pd_reader *in, struct pd_cursor info, uint64_t offset);

/* Whether that CPU, or for -1 every CPU, numbers its data sources as Neoverse cores do. */
bool cores_like_neoverse(const struct cores *cores, const struct pd_meta *meta, int32_t cpu);

/* One SPE record, which describes a sampled operation. */

struct operation {
	uint64_t pc; /* with its privilege level */
	uint64_t data_address, events, cycles, latency, source;
	int32_t tid;
	bool begun, has_pc, has_tid, has_source, loads, stores;
};

/*
 * Returns a perf_mem_data_src.  Each design numbers its data sources in its own way, and only
 * Neoverse's numbers are known.  For other cores the level is inferred from the events.
 */
uint64_t data_source_of(const struct operation *op, bool neoverse);

/*
 * A snapshot, from perf record -S, is whatever the ring held, so it may repeat earlier ones.  The
 * recording does not say that it has snapshots, and their position is only the ring's head.  So a
 * buffer that does not begin where its queue's last one ended is searched for that one's last
 * bytes.
 */

enum { BUFFER_END_MAX = 1024 }; /* dozens of records, since untimed ones may be alike */

struct buffer_end {	   /* the end of a queue's last buffer; zero it to begin */
	uint64_t position; /* after its padding */
	size_t size;
	unsigned char bytes[BUFFER_END_MAX];
};

/* How many of data's first bytes have been decoded before. */
size_t overlap_find(const struct buffer_end *last, const struct aux_data *data);

/* Remember the end of data, whose last whole record ends after `used` bytes. */
void overlap_note(struct buffer_end *last, const struct aux_data *data, size_t used);

/* -D: SPE packets as text. */

void dump_spe(FILE *out, struct pd_reader *in, const struct aux_data *data);
