/* The fields of an AUXTRACE record, which carries one buffer of one queue's trace. */
#pragma once

#include "common/record/record.h"

enum { AUX_PADDING_MAX = 7 }; /* perf pads each buffer to a multiple of 8 bytes */

struct aux_data {
	uint32_t queue;
	int32_t tid, cpu;   /* a per-CPU queue has tid -1, and a per-thread queue has cpu -1 */
	uint64_t position;  /* of its first byte in the queue's whole trace */
	uint64_t reference; /* for Intel PT, the TSC when perf collected it */
	uint64_t collected; /* the latest time of its round; set only for decode() */
	struct pd_cursor bytes;
	uint64_t offset; /* of its first byte in the input */
};

/* offset is the record's in the input.  Returns false if the record is malformed. */
static inline bool aux_data_parse(const struct pd_record *rec, uint64_t offset,
				  struct aux_data *data)
{
	struct pd_cursor c = pd_body(rec);

	pd_u64(&c); /* the size */
	data->position = pd_u64(&c);
	data->reference = pd_u64(&c);
	data->collected = 0;
	data->queue = pd_u32(&c);
	data->tid = (int32_t)pd_u32(&c);
	data->cpu = (int32_t)pd_u32(&c);
	data->bytes = pd_payload(rec);
	data->offset = offset + (uint64_t)(data->bytes.pos - rec->data);
	return !c.overrun;
}
