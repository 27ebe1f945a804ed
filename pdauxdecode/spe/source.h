/* What SPE says of one operation, and from that, where its data came from. */
#pragma once

#include "common/record/meta.h"

struct operation {
	uint64_t pc; /* with its privilege level */
	uint64_t data_address, events, cycles, latency, source;
	int32_t tid;
	bool begun, has_pc, has_tid, has_source, loads, stores;
};

/* Each design numbers the data sources in its own way, and Neoverse's are known. */
bool source_is_neoverse(const struct pd_meta *meta);

uint64_t source_of(const struct operation *op, bool neoverse); /* a perf_mem_data_src */
