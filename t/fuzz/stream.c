/* Any recording, through the reader, every record parser, round order and the writer. */
#include <assert.h>
#include <stdlib.h>

#include "common/record/event_name.h"
#include "common/record/sideband.h"
#include "common/stream/order.h"
#include "common/stream/swap.h"
#include "t/fuzz/fuzz.h"

/* The reader's buffers are larger than a record, which would hide an overrun from the sanitizer. */
static struct pd_record exact_copy(const struct pd_record *rec)
{
	struct pd_record copy = *rec;

	copy.data = memcpy(pd_alloc(rec->size, 1), rec->data, rec->size);
	return copy;
}

static void parse_sample(const struct pd_event *event, const struct pd_record *rec)
{
	struct pd_sample s;

	if (!pd_parse_sample(event, rec, &s))
		return;
	fuzz_touch(s.counts.values.data, s.counts.values.count * s.counts.stride);
	fuzz_touch(s.callchain.data, s.callchain.count * 8);
	fuzz_touch(s.raw.data, s.raw.count);
	fuzz_touch(s.branches.data, s.branches.count * 24);
	fuzz_touch(s.user_regs.values.data, s.user_regs.values.count * 8);
	fuzz_touch(s.intr_regs.values.data, s.intr_regs.values.count * 8);
	fuzz_touch(s.stack.data, s.stack.count);
	fuzz_touch(s.aux.data, s.aux.count);
}

static void parse_record(const struct pd_meta *meta, const struct pd_record *rec)
{
	const struct pd_event *event = rec->type < PD_RECORD_ATTR ? pd_event_of(meta, rec) : NULL;
	struct pd_build_id_record listed;
	struct pd_sample trailer;
	struct pd_mmap mmap;
	struct pd_comm comm;
	struct pd_task task;

	if (event && rec->type == PERF_RECORD_SAMPLE)
		parse_sample(event, rec);
	else if (event)
		pd_parse_trailer(event, rec, &trailer);
	if (event)
		pd_record_time(meta, rec);
	if ((rec->type == PERF_RECORD_MMAP || rec->type == PERF_RECORD_MMAP2) &&
	    pd_parse_mmap(rec, &mmap) && !pd_mmap_is_anonymous(&mmap))
		fuzz_touch_text(mmap.filename);
	if (rec->type == PERF_RECORD_COMM && pd_parse_comm(rec, &comm))
		fuzz_touch_text(comm.comm);
	if (rec->type == PERF_RECORD_FORK || rec->type == PERF_RECORD_EXIT)
		pd_parse_task(rec, &task);
	if (rec->type == PD_RECORD_BUILD_ID && pd_parse_build_id_record(rec, &listed))
		fuzz_touch_text(listed.path);
	pd_swap_record(meta, rec);
}

static void parse_meta(const struct pd_meta *meta)
{
	struct pd_buffer records = { 0 };
	struct pd_tracepoint tracepoint;

	for (size_t n = 0; n < meta->events.count; n++) {
		free(pd_event_name(meta, meta->events.items[n]));
		if (pd_find_tracepoint(meta, meta->events.items[n]->attr.config, &tracepoint))
			fuzz_touch(tracepoint.format.pos, pd_left(&tracepoint.format));
	}
	for (size_t id = 0; id < PD_FEATURES; id++)
		if (meta->features[id].present)
			pd_put_feature(&records, (uint32_t)id, meta->features[id].payload.data,
				       meta->features[id].payload.size);
	free(records.data);
}

/* Both of these return how many bytes of records they saw. */
static uint64_t filter(struct pd_reader *in, struct pd_writer *out)
{
	uint64_t bytes = 0;

	pd_writer_follow(out, in);
	do {
		for (struct pd_record rec; pd_read(in, &rec);) {
			struct pd_record copy = exact_copy(&rec);

			parse_record(&in->meta, &copy);
			free((void *)copy.data);
			pd_pass(out, &rec);
			bytes += rec.type < PD_RECORD_ATTR ? rec.size : 0;
		}
		parse_meta(&in->meta);
	} while (pd_reader_next(in));
	pd_filter_close(in, out);
	return bytes;
}

static uint64_t kernel_bytes(const struct pd_span *span)
{
	uint64_t bytes = 0;

	for (struct pd_record rec = span->first;; rec = pd_record_at(rec.data + rec.size)) {
		fuzz_touch(rec.data, rec.size);
		bytes += rec.type < PD_RECORD_ATTR ? rec.size : 0;
		if (rec.data + rec.size >= span->end)
			return bytes;
	}
}

static uint64_t order(struct pd_reader *in, size_t choice)
{
	enum pd_order_mode mode = choice & 1 ? PD_ORDER_ALL : PD_ORDER_SIDEBAND;
	uint64_t bytes = 0;
	struct pd_span span;

	do {
		struct pd_order *q = pd_order_new(in, mode, choice & 2 ? SIZE_MAX : 4096, NULL);

		for (enum pd_order_step step; (step = pd_order_next(q, &span)) != PD_ORDER_END;) {
			if (step == PD_ORDER_SPAN)
				bytes += kernel_bytes(&span);
			else
				while (pd_order_drain(q, &span))
					bytes += kernel_bytes(&span);
		}
		pd_order_free(q);
	} while (pd_reader_next(in));
	pd_reader_close(in);
	return bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pd_reader *in = fuzz_reader(data, size);

	if (!in)
		return 0;

	uint64_t read = filter(in, fuzz_writer(size));
	uint64_t ordered = order(fuzz_reader(data, size), size + data[size - 1]);

	assert(read == ordered);
	return 0;
}
