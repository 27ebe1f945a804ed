/* pdhist: count samples in named rows, and merge histograms. */
#include <signal.h>
#include <stdlib.h>

#include "common/base/io.h"
#include "pdhist/base/jobs.h"
#include "pdhist/formats/formats.h"
#include "pdhist/input/recording.h"
#include "pdhist/input/signals.h"
#include "pdhist/listing/listing.h"

/* Gives the number of recordings or profiles in it. */
static size_t count_input(struct pd_reader *in, struct report *report)
{
	size_t count = 0;

	if (in->other) {
		if (!formats_read(in, report))
			exit(EXIT_FAILURE);
		return 1;
	}
	signals_catch(in);
	do {
		recording_read(in, report);
		count++;
	} while (pd_reader_next(in));
	return count;
}

static bool count(struct options *opt)
{
	struct report report = {
		.opt = opt,
		.out = opt->rotate ? NULL : pd_writer_open(opt->common.output, opt->common.level)
	};
	size_t recordings = 0;
	bool damaged = false;

	for (size_t n = 0; n < opt->inputs.count && !signals_received(); n++) {
		struct pd_reader *in = pd_reader_open_any(opt->inputs.items[n], opt->common.force);

		recordings += count_input(in, &report);
		report.incomplete |= in->ending != PD_WHOLE;
		damaged |= in->damaged;
		if (in->stopped && !opt->series) {
			pd_warn("%s: stopped by SIG%s, so the rest is not counted", in->name,
				signals_received() == SIGHUP ? "HUP" : "TERM");
			report_note(&report, "stopped by a signal");
		}
		if (report.out)
			pd_writer_close_input(report.out, in);
		else
			damaged |= !pd_reader_close(in);
	}
	if (!report.out)
		return report_finish(&report) && !damaged;
	if (!report_finish(&report) || (damaged && recordings > 1))
		pd_writer_mark(report.out, PD_INCOMPLETE);
	return pd_writer_close(report.out) == EXIT_SUCCESS;
}

static bool list(struct options *opt)
{
	struct pd_output output = pd_output_open(opt->common.output, 0666);
	struct pd_buffer text = { 0 };
	bool whole = true;

	for (size_t n = 0; n < opt->inputs.count; n++) {
		struct pd_reader *in = pd_reader_open(opt->inputs.items[n], opt->common.force);

		pd_reader_refuse_overwrite(in, opt->common.output, "input");
		do
			(opt->maps ? maps_list : tasks_list)(in, opt, &text);
		while (pd_reader_next(in));
		whole &= pd_reader_close(in);
	}
	filter_report(&opt->filter);
	pd_write_all(output.fd, text.data, text.size, output.name);
	pd_output_commit(&output);
	free(text.data);
	return whole;
}

int main(int argc, char *argv[])
{
	struct options opt;

	options_parse(&opt, argc, argv);
	jobs_reserve_stack();
	if (!opt.series) /* a series may run for ever, so it must give back what it frees */
		pd_heap_prepare(0);

	bool whole = opt.maps || opt.tasks ? list(&opt) : count(&opt);

	options_free(&opt);
	if (signals_received()) {
		signal(signals_received(), SIG_DFL);
		raise(signals_received());
	}
	return whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
