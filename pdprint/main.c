/* pdprint: streams to something that people or scripts read. */
#include <locale.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/hist/load.h"
#include "common/record/date.h"
#include "common/record/loss_counters.h"
#include "pdprint/annotate/annotation.h"
#include "pdprint/diff/diff.h"
#include "pdprint/dump/dump.h"
#include "pdprint/header/header.h"
#include "pdprint/listing/listing.h"
#include "pdprint/output/options.h"
#include "pdprint/output/prepare.h"
#include "pdprint/table/table.h"
#include "pdprint/tui/tui.h"

enum { EXIT_REGRESSION = 3 };
enum { SMALL_HEAP = 4 << 20 }; /* enough for most reports */

/* The state of printing one recording. */
struct recording {
	struct pd_reader *in;
	struct printer *printer;
	struct runs *runs;	 /* of --diff: the baseline's, then the input's */
	struct browser *browser; /* of --tui, while it is open */
	struct pd_hist_loader loader;
	struct samples samples;
	struct counters counters;
	struct pd_buffer build_ids;	/* for the header */
	struct pd_loss_counters losses; /* losses that the output has not shown */
	uint64_t first_date, last_date; /* for the header, or 0 */
	bool header_due, has_histogram;
};

static void before_reading(void *recording, bool idle)
{
	struct recording *r = recording;

	if (idle)
		printer_flush(r->printer);
	tui_wait(r->browser, r->in);
}

/* Call this as late as possible, since a pipe's features can come at any point. */
static void print_header_once(struct recording *r)
{
	if (r->header_due)
		header_print(&r->in->meta, &r->build_ids, r->first_date, r->last_date, r->printer);
	r->header_due = false;
}

/* Output from a live pipe gets no pager, which would hold it back. */
static void begin_flow(struct recording *r)
{
	r->printer->pager_due &= !r->in->is_live;
}

static bool lacks_latency(const struct pd_hist *h)
{
	for (size_t n = 0; !(h->flags & (PD_HIST_LATENCY | PD_HIST_SAMPLES)) && n < h->events.count;
	     n++)
		if (h->events.items[n].timing == PD_TIMING_CALL && h->events.items[n].kept.samples)
			return true;
	return false;
}

/* Exit if the histogram cannot be shown as asked, and report what it lacks for a part of that. */
static void check_histogram(const struct recording *r, const struct pd_hist *h)
{
	const struct options *opt = r->printer->opt;
	const char *name = r->in->name;
	bool flows = h->flags & (PD_HIST_SAMPLES | PD_HIST_INTERVAL);
	bool browsed_live =
	    opt->format == &tui_format && h->flags & PD_HIST_INTERVAL && r->in->is_live;

	if (r->in->damaged && !h->rows.count)
		return;
	if (h->flags & PD_HIST_SAMPLES && opt->table_flag)
		pd_fail("%s: %s is for rows that are added up; leave out pdhist's --samples", name,
			opt->table_flag);
	if (opt->annotate.symbol && !functions_have_addresses(h))
		pd_fail("%s: --annotate needs addresses; use pdhist --detail, or --sort "
			"dso,symbol,addr",
			name);
	if ((opt->format->single || opt->baseline) && !browsed_live &&
	    (flows || (r->printer->histograms && (!opt->baseline || opt->gate_above))))
		pd_fail("%s: %s%s takes one histogram, and this is a series; add it up with "
			"another pdhist",
			name, opt->baseline ? "--diff" : "the format ",
			opt->baseline ? "" : opt->format->name);
	if (r->has_histogram)
		return;
	if (opt->graph.asked && opt->graph.type != GRAPH_NONE && !(h->flags & PD_HIST_STACKS)) {
		pd_error("%s: no stacks for a call graph; record with pdrecord -g, and leave out "
			 "pdhist's --no-stacks",
			 name);
		r->printer->failed = true;
	}
	if (opt->threads && !h->thread_counts.count && !flows) {
		pd_error("%s: -T: no counts for threads; record with pdrecord -s", name);
		r->printer->failed = true;
	}
	if (lacks_latency(h) && opt->format == &table_format && !opt->annotate.symbol &&
	    !opt->baseline)
		pd_warn("%s: for each call's mean and percentiles, use: pdhist --latency", name);
	if (!h->rows.count && !flows && !opt->threads && !opt->format->lists)
		pd_warn("%s: the histogram is empty; record for longer, or filter less", name);
}

static void print_histogram(struct recording *r, struct pd_hist *h)
{
	struct printer *p = r->printer;

	if (h->flags & (PD_HIST_SAMPLES | PD_HIST_INTERVAL))
		begin_flow(r);
	check_histogram(r, h);
	r->has_histogram = true;
	if (p->baseline) {
		runs_add(&r->runs[AFTER], h, r->in->name, p->opt);
		p->histograms++;
		return;
	}
	prepare(h, NULL, p->opt);
	r->first_date = h->epoch ? h->start + h->epoch : 0;
	r->last_date = h->end + h->epoch;
	print_header_once(r);
	p->live = h->flags & PD_HIST_INTERVAL && r->in->is_live && p->terminal.addressable &&
		  !p->opt->graph.asked;
	p->losses_shown = false;
	if (p->opt->format != &tui_format)
		p->opt->format->histogram(p, h);
	if (!p->losses_shown)
		pd_losses_add(&r->losses, &h->losses);
	if (p->opt->format == &tui_format)
		r->browser = tui_show(r->browser, p, h);
	pd_hist_free(h);
	p->histograms++;
}

/* --diff, once all the runs are in. */
static enum outcome print_comparison(struct printer *p, struct runs runs[2], const char *name)
{
	struct pd_hist *h = &runs[AFTER].sum;

	prepare(h, p->baseline, p->opt);
	for (enum side side = BEFORE; side <= AFTER; side++)
		if (runs[side].empty && runs[side].each.count && !p->opt->gate)
			pd_warn(
			    "--diff: %s has runs with no samples, which are left out (%zu of %zu)",
			    side_name(side), runs[side].empty, runs_count(&runs[side]));
	if (p->opt->format->picture) {
		diff_check_names(p, runs);
		p->opt->format->histogram(p, h);
	} else {
		diff_print(p, runs);
	}

	enum outcome above = p->opt->gate_above ? gate_above(runs, p->opt) : PASSED;
	enum outcome slower = p->opt->gate_slower ? gate_slower(runs, p->opt) : PASSED;

	if (!p->losses_shown)
		pd_losses_warn(name, &h->losses);
	return MAX(above, slower);
}

static void print_sample(struct recording *r, const struct pd_record *rec)
{
	static const char advice[] = "and this is a recording; put pdhist before pdprint";
	const struct options *opt = r->printer->opt;
	const char *name = r->in->name;

	if (opt->baseline)
		pd_fail("%s: --diff needs a histogram, %s", name, advice);
	if (opt->name_unknown || opt->short_names)
		pd_fail("%s: %s needs names, %s", name,
			opt->short_names ? "--short-names" : "--name-unknown", advice);
	if (!opt->format->lists)
		pd_fail("%s: --format %s needs a histogram, %s", name, opt->format->name, advice);
	if (opt->table_flag || opt->graph.asked)
		pd_fail("%s: %s needs a histogram, %s", name,
			opt->table_flag ? opt->table_flag : "-g", advice);
	if (!r->samples.seen && !r->printer->has_named_pdhist && opt->format == &table_format) {
		pd_warn(
		    "%s: these are raw samples; for a profile with names, use: pdhist | pdprint",
		    name);
		r->printer->has_named_pdhist = true;
	}
	begin_flow(r);
	samples_print(&r->samples, r->printer, r->in, rec);
}

static void print_counts(struct recording *r, const struct pd_record *rec)
{
	begin_flow(r);
	counters_take(&r->counters, r->printer, r->in, rec);
}

static void report(struct recording *r, const struct pd_record *rec)
{
	struct pd_private priv;
	struct pd_hist h;

	if (r->header_due && pd_parse_private(rec, &priv) && priv.time && pd_private_epoch(priv)) {
		r->last_date = priv.time + pd_private_epoch(priv);
		r->first_date = r->first_date ? r->first_date : r->last_date;
	}
	if (rec->type == PERF_RECORD_SAMPLE && !r->printer->opt->header)
		print_sample(r, rec);
	else if ((rec->type == PD_RECORD_STAT || rec->type == PD_RECORD_STAT_ROUND) &&
		 !r->printer->opt->header)
		print_counts(r, rec);
	else if (rec->type == PD_RECORD_EVENT_UPDATE &&
		 pd_hist_load(&r->loader, r->in, rec, pd_reader_offset(r->in, rec), &h) ==
		     PD_HIST_READY)
		print_histogram(r, &h);
	else if (!r->printer->opt->header && !pd_losses_note(&r->losses, &r->in->meta, rec))
		pd_reader_malformed(r->in, pd_reader_offset(r->in, rec), rec);
}

static void print_recording(struct pd_reader *in, struct printer *p, struct runs runs[2],
			    struct stats *stats)
{
	const struct options *opt = p->opt;
	struct recording r = { .in = in, .printer = p, .runs = runs, .header_due = opt->header };
	struct pd_hist cut;

	pd_reader_on_refill(in, before_reading, &r);
	if (opt->dump)
		begin_flow(&r);
	for (struct pd_record rec; pd_read(in, &rec);) {
		if (opt->stats && !in->synthesized)
			stats_add(stats, &rec);
		if (opt->dump)
			dump_record(p, in, &rec);
		if (opt->show_info && rec.type == PD_RECORD_BUILD_ID)
			header_note_build_id(&r.build_ids, &rec);
		if (opt->report)
			report(&r, &rec);
	}
	pd_reader_on_refill(in, NULL, NULL);
	if (pd_hist_load_end(&r.loader, in, &cut))
		print_histogram(&r, &cut);
	tui_finish(r.browser);
	print_header_once(&r);
	if (opt->report && !opt->header && !r.has_histogram && !r.samples.seen &&
	    !r.counters.seen && !in->damaged)
		pd_warn("%s: no samples and no histogram; --stats shows what it holds", in->name);
	pd_losses_warn(in->name, &r.losses);
	counters_finish(&r.counters, in);
	samples_finish(&r.samples, in);
	free(r.build_ids.data);
}

int main(int argc, char *argv[])
{
	struct options opt = options_parse(argc, argv);
	struct runs runs[2] = { 0 };

	pd_heap_prepare(SMALL_HEAP);
	setlocale(LC_CTYPE, "C.UTF-8"); /* for wcwidth(3): what we write is UTF-8 in any locale */
	if (opt.baseline)
		runs_load_baseline(&runs[BEFORE], &opt);

	struct pd_reader *in = pd_reader_open(opt.common.input, opt.common.force);
	struct stats stats = { 0 };
	enum outcome outcome = PASSED;
	struct printer printer;

	pd_reader_refuse_overwrite(in, opt.common.output, "input");
	printer_open(&printer, &opt);
	printer.meta = &in->meta;
	printer.baseline = opt.baseline ? &runs[BEFORE].sum : NULL;
	do
		print_recording(in, &printer, runs, &stats);
	while (pd_reader_next(in));
	if (opt.stats)
		stats_print(&stats, &printer);
	if (opt.baseline && printer.histograms) {
		outcome = print_comparison(&printer, runs, in->name);
	} else if (opt.baseline) {
		pd_error("--diff: the input has no histogram to compare");
		printer.failed = true;
	}
	printer.failed |= in->damaged;
	printer_close(&printer);
	runs_free(&runs[BEFORE]);
	runs_free(&runs[AFTER]);
	if (!pd_reader_close(in) || printer.failed || outcome == UNJUDGED)
		return EXIT_FAILURE;
	return outcome == REGRESSED ? EXIT_REGRESSION : EXIT_SUCCESS;
}
