#include "pdhist/input/recording.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/hist/load.h"
#include "common/record/date.h"
#include "common/record/loss_counters.h"
#include "common/record/private.h"
#include "pdhist/count/aggregator.h"
#include "pdhist/input/signals.h"
#include "pdhist/symbol/simpleperf.h"

enum { BUFFERED_MAX = 32 << 20 }; /* bytes of records in memory; more are paged out */
enum {
	/* How many exited threads a series remembers, as it may run for ever. */
	SERIES_EXITED_MAX = 1024
};

struct recording {
	struct pd_reader *in;
	struct machine *machine;
	struct report *report;	       /* NULL if nothing is counted */
	struct aggregator *aggregator; /* from the first sample on */
	struct pd_hist_loader loader;
	bool has_histograms, has_cpumsf, has_other_aux, has_cpumsf_samples, has_samples;
	bool has_switches;
	struct pd_order *order;
	struct pd_loss_counters losses, losses_delivered;
	uint64_t start;	      /* the time of the first sample, or at which the first wait began */
	uint64_t first_leave; /* the time of the first switch out */
	uint64_t epoch;	      /* by the latest private record, or 0 */
	uint64_t dated_until; /* the time up to which --time knows what the input covers */
	bool skips;	      /* the current histogram is outside --time */
	uint64_t undeclared;
	bool overflowed;
};

static void deliver(void *recording, struct pd_hist *hist, bool is_given)
{
	struct recording *r = recording;

	/* --time counts from here, even if it left that sample out. */
	if (hist->flags & PD_HIST_DETAIL && !r->report->opt->interval && r->start)
		hist->start = r->start;
	for (size_t n = 0; n < PD_LOSSES; n++)
		hist->losses.amounts[n] = r->losses.amounts[n] - r->losses_delivered.amounts[n];
	r->losses_delivered = r->losses;
	if (is_given)
		report_take(r->report, r->in, hist);
	else
		report_add(r->report, r->in, hist);
}

static uint64_t epoch_of(const struct recording *r)
{
	return r->epoch ? r->epoch : pd_header_epoch(&r->in->meta);
}

static struct aggregator *aggregator_of(struct recording *r)
{
	if (r->aggregator)
		return r->aggregator;

	struct options *opt = r->report->opt;
	struct plan plan = plan_for(&r->in->meta, opt, &r->report->keys);

	r->report->keys = plan.shown;

	r->aggregator = aggregator_new(r->in, r->machine, opt, &plan);
	r->aggregator->deliver = deliver;
	r->aggregator->context = r;
	r->aggregator->intervals.epoch = epoch_of(r);
	r->aggregator->intervals.origin = plan.waits ? r->start : 0;
	return r->aggregator;
}

/* An interval counts whole if any of it is in the range.  `+` counts from the first one's start. */
static bool is_out_of_time(void *recording, const struct pd_hist *head)
{
	struct recording *r = recording;
	struct range_filter *times = &r->report->opt->filter.times;

	r->skips = false;
	if (!times->flag)
		return false;
	if (!(head->flags & PD_HIST_INTERVAL) || times->relative)
		pd_fail("%s: --time needs the recording, not its histogram%s", r->in->name,
			times->relative ? "" : "; or those of --interval");
	if (head->end <= head->start) /* it had no samples */
		return r->skips = true;
	if (!r->report->first_start) {
		r->report->first_start = head->start + head->epoch;
		r->report->first_epoch = head->epoch;
	}
	times->start = r->report->first_start - head->epoch;
	range_filter_date(times, head->epoch, head->start, head->end);

	/*
	 * The date drifts against the clock, so a range can seem to reach that far into a
	 * neighbour.
	 */
	uint64_t drift = (uint64_t)llabs((int64_t)(head->epoch - r->report->first_epoch));
	uint64_t margin = drift < (head->end - head->start) / 100 ? drift : 0;

	return r->skips = !range_filter_overlaps(times, head->start + margin, head->end - margin);
}

static void add_histogram(struct recording *r, struct pd_hist *hist)
{
	const struct options *opt = r->report->opt;
	const char *flag = opt->interval ? "--interval" : options_recording_flag(opt);

	if (flag)
		pd_fail("%s: %s needs the recording, not its histogram", r->in->name, flag);
	if (r->skips)
		report_skip(r->report, r->in);
	else
		report_add(r->report, r->in, hist);
	pd_hist_free(hist);
}

static void take_update(struct recording *r, const struct pd_record *rec)
{
	struct pd_hist hist;
	enum pd_hist_step step =
	    pd_hist_load(&r->loader, r->in, rec, pd_reader_offset(r->in, rec), &hist);

	r->has_histograms |= step != PD_HIST_OTHER;
	if (step == PD_HIST_READY)
		add_histogram(r, &hist);
}

static bool has_waits(const struct pd_meta *meta)
{
	for (size_t n = 0; n < meta->events.count; n++)
		if (pd_event_timing(meta, meta->events.items[n]) == PD_TIMING_WAIT)
			return true;
	return false;
}

/*
 * Set the times that --time counts from.  A percentage refers to the span in the header, as in
 * perf, or else to that of the samples.  The header is not used if there are waits, because they
 * were added later and may reach beyond it.
 */
static void anchor_times(struct recording *r)
{
	if (r->start)
		return;

	struct range_filter *times = &r->report->opt->filter.times;
	struct pd_cursor c = pd_feature(&r->in->meta, PD_FEATURE_SAMPLE_TIME);
	struct pd_order_counts seen = pd_order_counts(r->order);
	uint64_t first = pd_u64(&c), last = pd_u64(&c);
	bool waits = r->first_leave && has_waits(&r->in->meta);
	bool stated = first && last >= first && !waits;

	r->start = waits && (!seen.first_sample || r->first_leave < seen.first_sample)
		       ? r->first_leave
		       : seen.first_sample;
	times->start = r->start;
	times->origin = stated ? first : r->start;
	times->span = (stated ? last : seen.last_sample) - times->origin;
}

/* Call this before counting anything.  time is that of an open wait's private record, or 0. */
static void update_time_filter(struct recording *r, uint64_t time)
{
	struct range_filter *times = &r->report->opt->filter.times;

	anchor_times(r);
	if (!times->has_dates)
		return;
	time = MAX(MAX(time, r->dated_until), pd_order_counts(r->order).last_sample);
	range_filter_date(times, epoch_of(r), r->dated_until ? r->dated_until : r->start, time);
	r->dated_until = time;
}

static bool take_private(struct recording *r, const struct pd_record *rec)
{
	struct pd_private priv;

	pd_parse_private(rec, &priv);
	if (priv.kind == PD_PRIVATE_FLAGS || priv.kind == PD_PRIVATE_PERF_MAP)
		return threads_runtime(&r->machine->threads, priv);
	if (priv.kind == PD_PRIVATE_FUNCTION || priv.kind == PD_PRIVATE_RUNTIMES)
		return runtime_functions_take(&r->machine->threads.functions, priv);
	if (priv.kind == PD_PRIVATE_FRAMES || priv.kind == PD_PRIVATE_NAMED_FRAMES)
		return thread_frames_take(
		    &threads_get(&r->machine->threads, priv.pid, priv.tid)->frames,
		    &r->machine->threads.functions, priv);
	if (priv.kind == PD_PRIVATE_STACK)
		return deep_stack_take(&threads_get(&r->machine->threads, priv.pid, priv.tid)->deep,
				       &priv);
	if (priv.kind == PD_PRIVATE_WAITING && r->report->opt->interval &&
	    has_waits(&r->in->meta)) {
		update_time_filter(r, priv.time);
		return aggregator_add_open_wait(aggregator_of(r), &priv);
	}
	if (pd_private_epoch(priv))
		r->epoch = pd_private_epoch(priv);
	if (priv.kind == PD_PRIVATE_CLOCK && r->aggregator)
		aggregator_set_clock(r->aggregator, priv.time, epoch_of(r));
	return pd_losses_note(&r->losses, &r->in->meta, rec);
}

/* False if the record is malformed. */
static bool take_record(struct recording *r, const struct pd_record *rec)
{
	struct pd_cursor body = pd_body(rec);

	switch (r->report ? rec->type : 0) {
	case PERF_RECORD_SAMPLE: /* the order queue could not match it to an event */
		r->undeclared += !pd_event_of(&r->in->meta, rec);
		return !pd_event_of(&r->in->meta, rec);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
	case PERF_RECORD_THROTTLE:
		r->overflowed |= rec->type == PERF_RECORD_LOST;
		return pd_losses_note(&r->losses, &r->in->meta, rec);
	case PERF_RECORD_READ:
		return r->in->meta.events.count && aggregator_add_read(aggregator_of(r), rec);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		r->has_switches = true;
		if (!r->first_leave && rec->misc & PERF_RECORD_MISC_SWITCH_OUT)
			r->first_leave = pd_record_time(&r->in->meta, rec);
		if (!r->report->opt->switches || !r->in->meta.events.count)
			return true;
		update_time_filter(r, 0);
		return aggregator_add_switch(aggregator_of(r), rec);
	case PD_RECORD_CALLCHAIN_DEFERRED:
		return !r->aggregator || deferred_complete(&r->aggregator->deferred,
							   pd_event_of(&r->in->meta, rec), rec);
	case PD_RECORD_EVENT_UPDATE:
		if (pd_is_private(rec))
			return take_private(r, rec);
		take_update(r, rec);
		return machine_apply(r->machine, rec);
	case PD_RECORD_AUXTRACE_INFO:
		*(pd_u32(&body) == PD_AUX_KIND_CPUMSF ? &r->has_cpumsf : &r->has_other_aux) = true;
		return true;
	default:
		return machine_apply(r->machine, rec);
	}
}

static void take_span(struct recording *r, const struct pd_span *span)
{
	if (span->event) {
		r->has_samples = true;
		/* pdauxdecode's samples keep the hardware's config. */
		r->has_cpumsf_samples |= span->event->attr.config == PD_CONFIG_CPUMSF;
		if (r->report) {
			update_time_filter(r, 0);
			aggregator_add(aggregator_of(r), span);
		}
		return;
	}
	for (struct pd_record rec = span->first;; rec = pd_record_at(rec.data + rec.size)) {
		if (!take_record(r, &rec))
			pd_reader_malformed(r->in, pd_chunk_offset(span->chunk, rec.data), &rec);
		if (rec.data + rec.size == span->end)
			return;
	}
}

static void take_all(struct recording *r, unsigned modes)
{
	struct pd_order *order = r->order = pd_order_new(r->in, modes, BUFFERED_MAX, NULL);
	struct pd_span span;

	for (enum pd_order_step step; (step = pd_order_next(order, &span)) != PD_ORDER_END;) {
		if (step == PD_ORDER_FULL)
			pd_order_page_out(order);
		else
			take_span(r, &span);
	}
	if (pd_order_counts(order).late)
		pd_warn("%s: %" PRIu64 " records came more than a round late, and took effect late",
			r->in->name, pd_order_counts(order).late);
	pd_order_free(order);
}

/* The raw events of waits and calls mean little until pdinject has made durations of them. */
static void report_missing_stage(const struct recording *r)
{
	struct missing_stages missing = plan_missing_stages(&r->in->meta);
	const struct options *opt = r->report->opt;

	missing.waits &= pd_meta_event_by_id(&r->in->meta, PD_BLOCKED_ID) && !opt->switches;
	if ((!missing.waits && !missing.calls) || !r->has_samples || r->report->has_named_stage ||
	    opt->wall || opt->filter.events.flag || opt->series == PD_HIST_SAMPLES)
		return;
	r->report->has_named_stage = true;
	pd_warn("%s: its %s are not timed yet; use: pdinject%s%s | pdhist %s", r->in->name,
		!missing.calls	? "waits"
		: missing.waits ? "waits and calls"
				: "calls",
		missing.waits ? " -s" : "", missing.calls ? " --calls" : "",
		opt->weight	? "--weight ..."
		: missing.calls ? "--latency"
				: "--wall");
}

static void report_losses(const struct recording *r)
{
	const char *name = r->in->name;

	uint64_t undeclared =
	    r->undeclared + (r->aggregator ? r->aggregator->totals.undeclared : 0);

	pd_losses_warn(name, &r->losses);
	if (r->overflowed)
		pd_warn("%s: the recorder's buffers were full; try a larger -m or --buffer, or a "
			"lower -F",
			name);
	if (r->report->opt->switches && !r->has_switches && !r->has_histograms)
		pd_warn("%s: --show-switch-events: there are none; record with --switch-events",
			name);
	if (undeclared)
		pd_warn("%s: %" PRIu64 " samples belong to no declared event, and are not counted",
			name, undeclared);
	if (r->has_cpumsf && !r->has_cpumsf_samples)
		pd_warn("%s: its s390 CPU-MSF data is not decoded; add pdauxdecode before pdhist",
			name);
	else if (r->has_other_aux)
		pd_warn(
		    "%s: its hardware trace (AUX data) is not counted; pdauxdecode --itrace=i "
		    "turns Intel PT and Arm SPE into samples, and perf inject --itrace the others",
		    name);
	else if (r->in->meta.features[PD_FEATURE_STAT].present && !r->has_samples)
		pd_warn("%s: it holds counts, not samples; give it straight to pdprint", name);
	else if (!r->has_samples && !r->has_histograms && !r->in->damaged)
		pd_warn("%s: no samples; %s", name,
			r->report->opt->wall
			    ? "a thread that sleeps throughout leaves none, so record for longer"
			    : "record for longer, with a higher -F, or with an event that occurs");
}

/*
 * End by SIGPIPE if our reader has gone.  The next write may be a whole interval away, and the
 * earlier stages should not run until then.
 */
static void follow_reader(const struct options *opt)
{
	struct pollfd out = { .fd = STDOUT_FILENO };

	if (!opt->common.output && !opt->rotate && poll(&out, 1, 0) > 0 && out.revents & POLLERR) {
		raise(SIGPIPE);
		exit(EXIT_FAILURE);
	}
}

static void before_reading(void *recording, bool idle)
{
	struct recording *r = recording;

	if (idle && r->report->opt->interval)
		follow_reader(r->report->opt);
	else if (idle && r->report->opt->series && r->aggregator && r->aggregator->hist.rows.count)
		aggregator_flush(r->aggregator);
	signals_check(r->in, idle);
}

void recording_read(struct pd_reader *in, struct report *report)
{
	struct machine machine;
	struct recording r = { .in = in, .machine = &machine, .report = report };
	struct pd_hist cut;

	r.loader = (struct pd_hist_loader){ .skips = is_out_of_time, .context = &r };
	machine_init(&machine, &in->meta);
	if (report->opt->interval)
		machine.threads.exited_max = SERIES_EXITED_MAX;
	pd_reader_on_refill(in, before_reading, &r);
	/* A percentage in --time needs the last sample's time before the first is counted. */
	take_all(&r, (report->opt->series ? PD_ORDER_ALL : PD_ORDER_SIDEBAND) |
			 (report->opt->filter.times.relative ? PD_ORDER_ONE_ROUND : 0));
	pd_reader_on_refill(in, NULL, NULL);
	r.loader.started &= !in->stopped;
	if (pd_hist_load_end(&r.loader, in, &cut))
		add_histogram(&r, &cut);
	report_missing_stage(&r);
	report_losses(&r);
	simpleperf_check(&in->meta, in->name);
	if (r.aggregator)
		r.aggregator->advice.losses = r.losses;
	/* An input that was cut before its contents must not decide the keys for later inputs. */
	if (!r.aggregator && !r.has_histograms && in->damaged && report->out &&
	    in->meta.events.count)
		report_skip(report, in);
	else if (r.aggregator || (!r.has_histograms && !in->damaged && in->meta.events.count))
		aggregator_finish(aggregator_of(&r),
				  memcmp(r.losses.amounts, r.losses_delivered.amounts,
					 sizeof(r.losses.amounts)) != 0);
	machine_free(&machine);
}

void recording_replay(struct pd_reader *in, struct machine *machine)
{
	take_all(&(struct recording){ .in = in, .machine = machine }, PD_ORDER_SIDEBAND);
}
