/* pdprint: streams to something that people or scripts read. */
#include <stdlib.h>

#include "common/hist_wire.h"
#include "pdprint/dump/dump.h"
#include "pdprint/format/format.h"
#include "pdprint/header.h"
#include "pdprint/samples.h"
#include "pdprint/stats.h"

/* One recording on its way to the printer. */
struct recording {
	struct pd_reader *in;
	struct printer *printer;
	struct pd_hist_loader loader;
	struct samples samples;
	struct pd_buffer build_ids; /* for the header */
	bool header_due, has_histogram;
};

static void flush_if_idle(void *printer, bool idle)
{
	if (idle)
		printer_flush(printer);
}

/* As late as may be, since a pipe's features can come at any point. */
static void print_header_once(struct recording *r)
{
	if (r->header_due)
		header_print(&r->in->meta, &r->build_ids, r->printer);
	r->header_due = false;
}

static void print_histogram(struct recording *r, struct pd_hist *h)
{
	print_header_once(r);
	r->printer->opt->format->histogram(r->printer, h);
	pd_hist_free(h);
	r->has_histogram = true;
}

static void report(struct recording *r, const struct pd_record *rec)
{
	struct pd_hist h;

	if (rec->type == PERF_RECORD_SAMPLE && !r->printer->opt->header)
		samples_print(&r->samples, r->printer, r->in, rec);
	else if (rec->type == PD_RECORD_EVENT_UPDATE &&
		 pd_hist_load(&r->loader, r->in, rec, pd_reader_offset(r->in, rec), &h) ==
		     PD_HIST_READY)
		print_histogram(r, &h);
}

static void print_recording(struct pd_reader *in, struct printer *p, struct stats *stats)
{
	const struct options *opt = p->opt;
	struct recording r = { .in = in, .printer = p, .header_due = opt->header };
	struct pd_hist cut;

	for (struct pd_record rec; pd_read(in, &rec);) {
		if (opt->stats && !in->made_up)
			stats_add(stats, &rec);
		if (opt->dump)
			dump_record(p, in, &rec);
		if (opt->show_info && rec.type == PD_RECORD_BUILD_ID)
			header_note_build_id(&r.build_ids, &rec);
		if (opt->report)
			report(&r, &rec);
	}
	if (pd_hist_load_end(&r.loader, in, &cut))
		print_histogram(&r, &cut);
	print_header_once(&r);
	if (opt->report && !opt->header && !r.has_histogram && !r.samples.seen && !in->damaged)
		pd_warn("%s: no samples and no histogram; --stats shows what it holds", in->name);
	samples_finish(&r.samples, in);
	free(r.build_ids.data);
}

int main(int argc, char *argv[])
{
	struct options opt = options_parse(argc, argv);
	struct pd_reader *in = pd_reader_open(&opt.common);
	struct stats stats = { 0 };

	if (opt.common.output && pd_reader_reads(in, opt.common.output))
		pd_misuse("-o %s: that is the input; choose another name for the text",
			  opt.common.output);

	struct printer printer;

	printer_open(&printer, &opt);
	in->on_refill = flush_if_idle;
	in->context = &printer;
	do
		print_recording(in, &printer, &stats);
	while (pd_reader_next(in));
	if (opt.stats)
		stats_print(&stats, &printer);
	printer_close(&printer);
	return pd_reader_close(in) ? EXIT_SUCCESS : EXIT_FAILURE;
}
