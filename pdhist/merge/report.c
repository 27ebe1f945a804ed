#include "pdhist/merge/report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/message.h"
#include "common/hist/save.h"
#include "common/record/date.h"
#include "common/stream/writer.h"
#include "pdhist/merge/merge.h"

static void write_header(struct report *report, const struct pd_meta *meta)
{
	if (report->host)
		return;
	pd_put_meta(&report->header, meta);
	if (report->out)
		pd_write_records(report->out, report->header.data, report->header.size);
	report->host = pd_strdup(pd_feature_text(meta, PD_FEATURE_HOSTNAME));
}

static void begin(struct report *report, const struct pd_hist *first)
{
	struct keys own = { 0 };

	for (size_t n = 0; n < first->nr_keys; n++)
		keys_add(&own, first->keys[n]);
	if (!report->keys.count)
		report->keys = options_shown_keys(report->opt, &own);
	report->begun = true;
	pd_hist_init(&report->total);
	report->slices = (struct time_slices){ 0 };
	keys_copy_to(&report->keys, &report->total);
	report->total.flags = (first->flags & PD_HIST_BRANCHES) | report->opt->series;
	if (report->opt->latency == CHOICE_YES ||
	    (report->opt->latency == CHOICE_AUTO && first->flags & PD_HIST_LATENCY))
		report->total.flags |= PD_HIST_LATENCY;
	if (!(first->flags & PD_HIST_BRANCHES))
		report->total.single_keys =
		    filter_single_keys(&report->opt->filter) & report->keys.mask;
}

static bool fits(const struct report *report, const char *name, const struct pd_hist *hist)
{
	const struct options *opt = report->opt;
	uint32_t missing =
	    (report->keys.mask | filter_keys(&opt->filter)) & ~merge_known_keys(hist, opt);

	if ((hist->flags ^ report->total.flags) & PD_HIST_BRANCHES)
		pd_error("%s: left out, since branches and samples cannot be added together", name);
	else if (opt->branches == CHOICE_YES && !(hist->flags & PD_HIST_BRANCHES))
		pd_error("%s: left out, since this histogram counts no branches; count the "
			 "recording with -b",
			 name);
	else if (opt->series & ~hist->flags)
		pd_error("%s: left out, since this histogram has no times; use the recording",
			 name);
	else if (!(hist->flags & PD_HIST_STACKS) &&
		 (opt->stacks == CHOICE_YES || opt->children == CHOICE_YES))
		pd_error("%s: left out, since this histogram has no stacks; record with -g", name);
	else if (!(hist->flags & PD_HIST_STACKS) && filter_stack_flag(&opt->filter))
		pd_error("%s: left out, since this histogram has no stacks for %s; record with -g",
			 name, filter_stack_flag(&opt->filter));
	else if (opt->detail && !(hist->flags & PD_HIST_DETAIL))
		pd_error("%s: left out, since this histogram was made without --detail; use the "
			 "recording",
			 name);
	else if (opt->latency == CHOICE_YES && !(hist->flags & PD_HIST_LATENCY))
		pd_error("%s: left out, since this histogram was made without --latency; use the "
			 "recording",
			 name);
	else if (opt->latency == CHOICE_AUTO &&
		 (hist->flags ^ report->total.flags) & PD_HIST_LATENCY)
		pd_error("%s: left out, since it was counted %s --latency, unlike the first input; "
			 "count all with it, or merge with --no-latency",
			 name, hist->flags & PD_HIST_LATENCY ? "with" : "without");
	else if (missing)
		pd_error(
		    "%s: left out, since this histogram was made without the key %s; count the "
		    "recording again with it",
		    name, pd_keys[__builtin_ctz(missing)].name);
	else
		return true;
	return false;
}

static unsigned timings_of(const struct pd_hist *hist) /* a bit for each */
{
	unsigned timings = 0;

	for (size_t n = 0; n < hist->events.count; n++)
		timings |= 1U << hist->events.items[n].timing;
	return timings;
}

/* Running time alone must not pass for wall time. */
static void check_wall(struct report *report, const struct pd_reader *in,
		       const struct pd_hist *hist)
{
	unsigned timings = timings_of(hist);

	if (timings & 1U << PD_TIMING_WALL)
		return;
	if (!(timings & 1U << PD_TIMING_WAIT))
		pd_fail("%s: --wall: it has no waits; %s pdinject -s | pdhist --wall", in->name,
			pd_meta_event_by_id(&in->meta, PD_BLOCKED_ID)
			    ? "use:"
			    : "use: pdrecord --off-cpu |");
	if (!(timings & 1U << PD_TIMING_CLOCK) && !report->wall_warned)
		pd_warn("%s: --wall: it has no clock, so the running time is missing; record with "
			"-e cpu-clock",
			in->name);
	report->wall_warned |= !(timings & 1U << PD_TIMING_CLOCK);
}

/* For --latency: warn of the events that have samples but no durations.  True if it warned. */
static bool warn_of_latency(const struct pd_hist *hist)
{
	bool warned = false;

	for (size_t n = 0; n < hist->events.count; n++) {
		const struct pd_hist_event *event = &hist->events.items[n];

		if (!event->kept.samples || pd_has_durations(event->timing))
			continue;
		pd_warn("--latency: the period of %s is no duration, so its rows have no "
			"percentiles; -e chooses events",
			pd_hist_text(hist, event->name));
		warned = true;
	}
	return warned;
}

/*
 * For --rotate: write the records to a dated file.  False, after an error message, if that fails.
 */
static bool rotate_save(const struct options *opt, const struct pd_hist *hist,
			const struct pd_buffer *records)
{
	char *path = pd_dated_path(opt->rotate, (time_t)((hist->start + hist->epoch) / 1000000000));
	char from[PD_DATE_TEXT], to[PD_DATE_TEXT];
	uint64_t samples = 0;
	int error = 0;
	struct pd_output file = { path, &error, .is_numbered = true, .is_stream = true };
	struct pd_writer *out = pd_writer_over(pd_output_create(file, 0600), opt->common.level);

	pd_write_records(out, records->data, records->size);
	pd_writer_close(out);
	for (size_t n = 0; n < hist->events.count; n++)
		samples += hist->events.items[n].kept.samples;
	if (error)
		pd_error("cannot write %s: %s; lost the %" PRIu64 " samples from %s to %s", path,
			 strerror(error), samples, pd_date_text(hist->start + hist->epoch, from),
			 pd_date_text(hist->end + hist->epoch, to));
	free(path);
	return !error;
}

static void drop_keys(struct report *report, uint32_t mask)
{
	struct keys kept = { 0 };

	for (size_t n = 0; n < report->keys.count; n++)
		if (!(mask & 1U << report->keys.list[n]))
			keys_add(&kept, report->keys.list[n]);
	report->keys = kept;
	report->unseen_keys &= ~mask;
	keys_copy_to(&kept, &report->total);
}

static void write_total(struct report *report)
{
	if (!report->begun)
		return;
	if (report->unseen_keys)
		drop_keys(report, report->unseen_keys);
	if (report->incomplete || report->failed)
		report->total.flags |= PD_HIST_INCOMPLETE;
	if (report->opt->latency == CHOICE_YES && !report->latency_warned)
		report->latency_warned = warn_of_latency(&report->total);

	struct pd_buffer records = { 0 };

	if (!report->out)
		pd_put(&records, report->header.data, report->header.size);
	pd_put_histogram(&records, &report->total);
	if (report->out)
		pd_write_records(report->out, records.data, records.size);
	else if (report->total.epoch && report->total.start) /* else nothing was sampled */
		report->has_lost |= !rotate_save(report->opt, &report->total, &records);
	free(records.data);
	pd_hist_free(&report->total);
	report->begun = false;
}

/* A histogram that was taken over must go through merge() before another can be added to it. */
static void merge_taken(struct report *report)
{
	struct pd_hist first = report->total;

	begin(report, &first);
	merge(&report->total, &report->slices, &first, report->host, report->opt);
	pd_hist_free(&first);
	report->taken = false;
}

void report_add(struct report *report, const struct pd_reader *in, const struct pd_hist *hist)
{
	const char *host = pd_feature_text(&in->meta, PD_FEATURE_HOSTNAME);

	if (report->opt->wall)
		check_wall(report, in, hist);
	write_header(report, &in->meta);
	if (report->taken)
		merge_taken(report);
	if (!report->begun)
		begin(report, hist);
	if (report->unseen_keys && !in->other) {
		drop_keys(report, report->unseen_keys & ~merge_known_keys(hist, report->opt));
		report->unseen_keys = 0;
	}
	if (fits(report, in->name, hist))
		merge(&report->total, &report->slices, hist, host, report->opt);
	else
		report->failed = true;
	if (strcmp(host, report->host) != 0)
		report->total.flags |= PD_HIST_HOSTS;
	if (report->opt->series)
		write_total(report);
	if (report->opt->series && report->out)
		pd_writer_flush(report->out);
}

void report_note(struct report *report, const char *cut)
{
	if (report->begun)
		pd_hist_add_filters(&report->total, cut);
}

void report_skip(struct report *report, const struct pd_reader *in)
{
	if (!report->spare_header.size)
		pd_put_meta(&report->spare_header, &in->meta);
}

void report_take(struct report *report, const struct pd_reader *in, struct pd_hist *hist)
{
	const struct filter *filter = &report->opt->filter;

	if (!report->begun && !report->opt->series && !filter->description && !report->opt->wall &&
	    !report->opt->detail && hist->nr_keys == report->keys.count &&
	    !(report->keys.mask & (KEY(PARENT) | KEY(HOST)))) {
		write_header(report, &in->meta);
		report->total = *hist;
		report->begun = report->taken = true;
	} else {
		report_add(report, in, hist);
		pd_hist_free(hist);
	}
}

bool report_finish(struct report *report)
{
	range_filter_check(&report->opt->filter.times);
	if (!report->host && report->spare_header.size) {
		pd_write_records(report->out, report->spare_header.data, report->spare_header.size);
		begin(report, &(struct pd_hist){ .nr_keys = 1, .keys = { PD_KEY_COMM } });
	}
	write_total(report);
	filter_report(&report->opt->filter);
	free(report->host);
	free(report->header.data);
	free(report->spare_header.data);
	return !report->failed && !report->has_lost;
}
