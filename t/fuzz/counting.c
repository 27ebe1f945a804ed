/* A recording or a histogram through all of pdhist: the process model, stacks, filters, merging. */
#include <stdlib.h>

#include "pdhist/input/recording.h"
#include "t/fuzz/fuzz.h"

/* With one, --show-switch-events is refused by an exit, which libFuzzer takes for a crash. */
static bool holds_histogram(const uint8_t *data, size_t size)
{
	struct pd_reader *in = fuzz_reader(data, size);
	struct pd_piece piece;
	bool found = false;

	if (!in)
		return false;
	for (struct pd_record rec; !found && pd_read(in, &rec);)
		found = pd_parse_piece(&rec, PD_UPDATE_HISTOGRAM, &piece);
	pd_reader_close(in);
	return found;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pd_reader *in = fuzz_reader(data, size);
	/* The paths that the input makes up lead into a folder that does not exist. */
	struct options opt = { .symbols = { .symfs = "/nonexistent",
					    .cache = pd_strdup("/nonexistent"),
					    .kallsyms = "/dev/null" },
			       .max_stack = size % 3 ? STACK_DEPTH_MAX : 2,
			       .series = size % 2 ? PD_HIST_SAMPLES : 0,
			       .switches = size % 2 && !holds_histogram(data, size),
			       .filter.hide_unresolved = size % 5 == 0 };
	struct report report = { .opt = &opt, .out = fuzz_writer(0) };

	filter_prepare(&opt.filter);
	if (in) {
		recording_read(in, &report);
		pd_reader_close(in);
	}
	report_finish(&report);
	pd_writer_close(report.out);
	options_free(&opt);
	return 0;
}
