#include "pdhist/recording.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/hist_wire.h"
#include "pdhist/count/counter.h"

enum { HELD_MAX = 32 << 20 }; /* bytes of records in memory; more are paged out */

struct recording {
	struct pd_reader *in;
	const struct options *opt;
	struct machine machine;
	struct counter *counter; /* from the first sample on */
	uint64_t lost_records, lost_samples, strays;
};

static struct counter *counter_of(struct recording *r)
{
	if (!r->counter)
		r->counter = counter_new(r->in, &r->machine, r->opt);
	return r->counter;
}

static bool add_lost(struct recording *r, const struct pd_record *rec)
{
	enum { FILTERED_BY_BPF = 1 << 15 };
	struct pd_cursor c = pd_body(rec);
	uint64_t first = pd_u64(&c);

	if (rec->type == PERF_RECORD_LOST)
		r->lost_records += pd_u64(&c);
	else if (!(rec->misc & FILTERED_BY_BPF))
		r->lost_samples += first;
	return !c.overrun;
}

/* False if the record is malformed. */
static bool take_record(struct recording *r, const struct pd_record *rec)
{
	switch (rec->type) {
	case PERF_RECORD_SAMPLE: /* the order queue found no event that it fits */
		r->strays += !pd_event_of(&r->in->meta, rec);
		return !pd_event_of(&r->in->meta, rec);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return add_lost(r, rec);
	default:
		return machine_apply(&r->machine, rec);
	}
}

static void take_span(struct recording *r, const struct pd_span *span)
{
	if (span->event) {
		counter_add(counter_of(r), span);
		return;
	}
	for (struct pd_record rec = span->first;; rec = pd_record_at(rec.data + rec.size)) {
		if (!take_record(r, &rec))
			pd_reader_malformed(r->in, pd_chunk_offset(span->chunk, rec.data), &rec);
		if (rec.data + rec.size == span->end)
			return;
	}
}

/* Newer recorders end by repeating, as LOST_SAMPLES, what the LOST records have said. */
static uint64_t total_lost(const struct recording *r)
{
	enum { FORMAT_LOST = 1 << 4 };
	const struct pd_meta *meta = &r->in->meta;

	if (meta->events.count && meta->events.items[0]->attr.read_format & FORMAT_LOST)
		return r->lost_records > r->lost_samples ? r->lost_records : r->lost_samples;
	return r->lost_records + r->lost_samples;
}

static void report_gaps(const struct recording *r, uint64_t late)
{
	const char *name = r->in->name;

	if (total_lost(r))
		pd_warn("%s: %" PRIu64 " samples or other records were lost while recording; "
			"try a larger -m or a lower -F",
			name, total_lost(r));
	if (r->strays)
		pd_warn("%s: %" PRIu64 " samples belong to no declared event, and are not counted",
			name, r->strays);
	if (late)
		pd_warn("%s: %" PRIu64 " records came more than a round late, and took effect late",
			name, late);
}

void recording_count(struct pd_reader *in, const struct options *opt, struct pd_writer *out)
{
	struct recording r = { .in = in, .opt = opt };
	struct pd_order *order = pd_order_new(in, PD_ORDER_SIDEBAND, HELD_MAX);
	struct pd_buffer header = { 0 };
	struct pd_span span;

	machine_init(&r.machine);
	for (enum pd_order_step step; (step = pd_order_next(order, &span)) != PD_ORDER_END;) {
		if (step == PD_ORDER_FULL)
			pd_order_page_out(order);
		else
			take_span(&r, &span);
	}
	report_gaps(&r, pd_order_counts(order).late);
	pd_order_free(order);

	struct pd_hist *hist = counter_finish(counter_of(&r));

	hist->lost = total_lost(&r);
	pd_put_meta(&header, &in->meta);
	pd_write_records(out, header.data, header.size);
	pd_hist_write(out, hist);
	free(header.data);
	counter_free(r.counter);
	machine_free(&r.machine);
}
