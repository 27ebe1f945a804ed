/* The layouts of the header's features. */
#pragma once

#include "common/record/record.h"

/* Append the records that carry a feature in a pipe, as perf can read them. */
void pd_put_feature(struct pd_buffer *b, uint32_t id, const void *payload, size_t size);

/* False if pd does not know its layout.  nr_cpus is the first number of NRCPUS. */
bool pd_swap_feature(uint64_t id, void *payload, size_t size, uint32_t nr_cpus);
