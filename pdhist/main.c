/* pdhist: count samples in named rows, and merge histograms. */
#include <stdlib.h>

#include "pdhist/recording.h"

int main(int argc, char *argv[])
{
	struct options opt;

	options_parse(&opt, argc, argv);

	struct report report = { .opt = &opt, .out = pd_writer_open(&opt.common) };
	struct pd_reader *in = NULL;
	bool whole = true;

	for (size_t n = 0; n < opt.inputs.count; n++) {
		if (in)
			whole &= pd_reader_close(in);
		opt.common.input = opt.inputs.items[n];
		in = pd_reader_open(&opt.common);
		do
			recording_read(in, &report);
		while (pd_reader_next(in));
	}
	whole &= report_finish(&report);
	options_free(&opt);
	return pd_filter_close(in, report.out) == EXIT_SUCCESS && whole ? EXIT_SUCCESS
									: EXIT_FAILURE;
}
