#include "pdrecord/output.h"

#include <inttypes.h>
#include <stdlib.h>

struct output output_open(const struct pd_options *opt)
{
	return (struct output){ .writer = pd_writer_open(opt) };
}

void made_up_end(struct pd_buffer *b, size_t start, const struct event *first)
{
	pd_put_zeros(b, pd_layout_of(&first->attr).trailer);
	pd_record_end(b, start);
}

void output_flush(struct output *out)
{
	if (out->records.size)
		pd_write_records(out->writer, out->records.data, out->records.size);
	out->records.size = 0;
	pd_writer_flush(out->writer);
}

static void count_records(struct output *out)
{
	for (size_t at = 0; at < out->records.size;) {
		struct pd_record rec = pd_record_at(out->records.data + at);

		out->samples += rec.type == PERF_RECORD_SAMPLE;
		if (rec.type == PERF_RECORD_LOST)
			out->lost += pd_load64(pd_body(&rec).pos + sizeof(uint64_t));
		at += rec.size;
	}
}

void output_round(struct output *out, const struct counters *set)
{
	/* Every ring is emptied before a write can block. */
	for (size_t i = 0; i < set->rings.count; i++)
		ring_read(&set->rings.items[i].ring, &out->records);
	if (out->records.size) {
		count_records(out);
		pd_write_kernel_records(out->writer, out->records.data, out->records.size);
		out->records.size = 0;
		out->rounds_owed = 2;
	}
	if (out->rounds_owed) {
		out->rounds_owed--;
		pd_write_round(out->writer);
		pd_writer_flush(out->writer);
	}
}

void output_close(struct output *out, const struct counters *set, const struct event *first)
{
	uint64_t lost = counters_lost(set);

	/* The kernel reports a loss only along with the next record, and there may be none. */
	if (lost > out->lost) {
		size_t start = pd_record_begin(&out->records, PERF_RECORD_LOST, 0);

		pd_put64(&out->records, first->ids.items[0]);
		pd_put64(&out->records, lost - out->lost);
		made_up_end(&out->records, start, first);
		output_flush(out);
		out->lost = lost;
	}
	if (out->lost)
		pd_warn("lost %" PRIu64 " records and kept %" PRIu64
			" samples, as the buffers filled up; raise -m, or sample less often",
			out->lost, out->samples);
	pd_note("%" PRIu64 " samples", out->samples);
	pd_writer_close(out->writer);
	free(out->records.data);
}
