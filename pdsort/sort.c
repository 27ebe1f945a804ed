/*
 * pd_order merges what is in memory, and yields spans of records as the input's rounds release
 * them.  When it is full, all that it holds becomes a sorted run in the spill file, and later spans
 * are merged with those runs a record at a time.  The output gets rounds of its own: one every
 * ROUND_BYTES, and up to two where the input had one.
 */
#include "pdsort/sort.h"

#include <inttypes.h>

#include "common/record/private.h"
#include "common/stream/order.h"
#include "pdsort/spill.h"

enum { ROUND_BYTES = 256 << 10 };

struct sorter {
	struct pd_reader *in;
	struct pd_writer *out;
	struct spill *spill;
	size_t round_bytes; /* of kernel records since the last FINISHED_ROUND */
	int rounds_due;	    /* rounds still needed for a reader to release all that is written */
	uint64_t strays;
};

/* Sorted records overtake nothing, so a round may end anywhere among them. */
static void end_round(struct sorter *s)
{
	pd_write_round(s->out);
	s->round_bytes = 0;
	s->rounds_due--;
}

static void report_unsorted(struct sorter *s, const struct pd_span *span)
{
	for (const unsigned char *at = span->first.data; at < span->end;) {
		struct pd_record rec = pd_record_at(at);

		if (pd_event_of(&s->in->meta, &rec))
			pd_reader_malformed(s->in, pd_chunk_offset(span->chunk, at), &rec);
		else
			s->strays++;
		at += rec.size;
	}
}

/* Rounds end after the same records, however the input was split across reads. */
static void write_sorted(struct sorter *s, const unsigned char *records, size_t size)
{
	while (size) {
		size_t part = s->round_bytes + size < ROUND_BYTES ? size : 0;

		while (part < size && s->round_bytes + part < ROUND_BYTES)
			part += pd_record_at(records + part).size;
		pd_write_kernel_records(s->out, records, part);
		s->rounds_due = 2;
		s->round_bytes += part;
		if (s->round_bytes >= ROUND_BYTES)
			end_round(s);
		records += part;
		size -= part;
	}
}

static void write_spilled(struct sorter *s, uint64_t limit)
{
	for (struct pd_record rec; spill_take(s->spill, limit, &rec);)
		write_sorted(s, rec.data, rec.size);
}

/* Spilled records were read before any that are still in memory, so they win ties. */
static void merge_span(struct sorter *s, const struct pd_span *span)
{
	for (const unsigned char *at = span->first.data; at < span->end;) {
		struct pd_record rec = pd_record_at(at);

		write_spilled(s, pd_record_time(&s->in->meta, &rec));
		write_sorted(s, rec.data, rec.size);
		at += rec.size;
	}
}

static void write_span(struct sorter *s, const struct pd_span *span)
{
	if (span->first.type == PD_RECORD_FINISHED_ROUND) {
		/* A reader lags by a round, so it takes up to two to release what is final here. */
		while (s->rounds_due)
			end_round(s);
		return;
	}
	if (span->first.type >= PD_RECORD_ATTR && !pd_is_private(&span->first)) {
		pd_write(s->out, &span->first);
		return;
	}
	if (span->first.type == PERF_RECORD_SAMPLE && !span->event && span->chunk)
		report_unsorted(s, span);
	if (spill_is_empty(s->spill))
		write_sorted(s, span->first.data, (size_t)(span->end - span->first.data));
	else
		merge_span(s, span);
}

static void spill_held(struct sorter *s, struct pd_order *order)
{
	for (struct pd_span span; pd_order_drain(order, &span);) {
		for (const unsigned char *at = span.first.data; at < span.end;) {
			struct pd_record rec = pd_record_at(at);

			spill_add(s->spill, &rec, pd_record_time(&s->in->meta, &rec));
			at += rec.size;
		}
	}
	spill_end_run(s->spill);
}

void sort_recording(struct pd_reader *in, struct pd_writer *out, size_t max_bytes)
{
	struct sorter s = { .in = in, .out = out, .spill = spill_new() };
	struct pd_order *order = pd_order_new(in, PD_ORDER_JOINED, max_bytes, NULL);
	struct pd_span span;

	for (enum pd_order_step step; (step = pd_order_next(order, &span)) != PD_ORDER_END;) {
		if (step == PD_ORDER_FULL)
			spill_held(&s, order);
		else
			write_span(&s, &span);
	}
	write_spilled(&s, UINT64_MAX);
	while (s.rounds_due)
		end_round(&s);

	uint64_t late = pd_order_counts(order).late;
	if (late)
		pd_warn("%s: records that came too late for their round, and stay out of order: "
			"%" PRIu64,
			in->name, late);
	if (s.strays)
		pd_warn("%s: samples of undeclared events, passed on unsorted: %" PRIu64, in->name,
			s.strays);
	spill_free(s.spill);
	pd_order_free(order);
}
