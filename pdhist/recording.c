#include "pdhist/recording.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/hist_wire.h"
#include "pdhist/count/counter.h"

enum { HELD_MAX = 32 << 20 }; /* bytes of records in memory; more are paged out */

struct recording {
	struct pd_reader *in;
	struct report *report;
	struct machine machine;
	struct counter *counter; /* from the first sample on */
	struct pd_hist_loader loader;
	bool held_histograms, has_cpumsf, has_other_aux;
	uint64_t lost_records, lost_samples, strays;
};

static struct counter *counter_of(struct recording *r)
{
	if (!r->counter)
		r->counter = counter_new(r->in, &r->machine, r->report->opt);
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

static void take_update(struct recording *r, const struct pd_record *rec)
{
	struct pd_hist hist;
	enum pd_hist_step step =
	    pd_hist_load(&r->loader, r->in, rec, pd_reader_offset(r->in, rec), &hist);

	r->held_histograms |= step != PD_HIST_OTHER;
	if (step == PD_HIST_READY)
		report_add(r->report, r->in, &hist, false);
}

/* False if the record is malformed. */
static bool take_record(struct recording *r, const struct pd_record *rec)
{
	enum { AUX_KIND_CPUMSF = 5 };
	struct pd_cursor body = pd_body(rec);

	switch (rec->type) {
	case PERF_RECORD_SAMPLE: /* the order queue found no event that it fits */
		r->strays += !pd_event_of(&r->in->meta, rec);
		return !pd_event_of(&r->in->meta, rec);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		return add_lost(r, rec);
	case PD_RECORD_CALLCHAIN_DEFERRED:
		return !r->counter || deferred_complete(&r->counter->deferred,
							pd_event_of(&r->in->meta, rec), rec);
	case PD_RECORD_EVENT_UPDATE:
		take_update(r, rec);
		return true;
	case PD_RECORD_AUXTRACE_INFO:
		*(pd_u32(&body) == AUX_KIND_CPUMSF ? &r->has_cpumsf : &r->has_other_aux) = true;
		return true;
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

/* pdauxdecode's samples belong to an event with the hardware's own config. */
static void report_undecoded(const struct recording *r, const struct pd_hist *hist)
{
	enum { CONFIG_CPUMSF = 0xbd000 };
	bool decoded = false;

	for (size_t n = 0; n < hist->events.count; n++)
		decoded |= hist->events.items[n].all.samples &&
			   r->in->meta.events.items[n]->attr.config == CONFIG_CPUMSF;
	if (r->has_cpumsf && !decoded)
		pd_warn("%s: its s390 CPU-MSF data is not decoded; add pdauxdecode before pdhist",
			r->in->name);
	if (r->has_other_aux)
		pd_warn(
		    "%s: its hardware trace (AUX data) is not counted; perf inject --itrace can "
		    "turn it into samples",
		    r->in->name);
}

static void finish(struct recording *r)
{
	struct pd_hist hist;
	bool indexed;

	if (pd_hist_load_end(&r->loader, r->in, &hist))
		report_add(r->report, r->in, &hist, false);
	if (!r->counter && (r->held_histograms || !r->in->meta.events.count))
		return;
	hist = counter_finish(counter_of(r), &indexed);
	hist.lost = total_lost(r);
	report_undecoded(r, &hist);
	counter_free(r->counter);
	report_add(r->report, r->in, &hist, indexed);
}

void recording_read(struct pd_reader *in, struct report *report)
{
	struct recording r = { .in = in, .report = report };
	struct pd_order *order = pd_order_new(in, PD_ORDER_SIDEBAND, HELD_MAX);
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
	finish(&r);
	machine_free(&r.machine);
}
