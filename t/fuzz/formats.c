/* Another tool's profile, in any of the formats, through to the merged histogram. */
#include <stdlib.h>

#include "pdhist/formats/formats.h"
#include "t/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pd_reader *in = pd_reader_from(fuzz_file(data, size), "fuzz");
	struct options opt = { .max_stack = size % 3 ? STACK_DEPTH_MAX : 2, .detail = size % 2 };
	struct report report = { .opt = &opt, .out = fuzz_writer(0) };

	filter_prepare(&opt.filter);
	if (size % 5 == 0)
		pattern_add(&opt.filter.patterns[PATTERN_HIDE], "--hide", "a");
	if (in && in->other)
		formats_read(in, &report);
	if (in)
		pd_reader_close(in);
	report_finish(&report);
	pd_writer_close(report.out);
	options_free(&opt);
	return 0;
}
