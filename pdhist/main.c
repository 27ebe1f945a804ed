/* pdhist: count a recording's samples in named rows. */
#include <stdlib.h>

#include "pdhist/recording.h"

int main(int argc, char *argv[])
{
	struct options opt;

	options_parse(&opt, argc, argv);

	struct pd_writer *out = pd_writer_open(&opt.common);
	struct pd_reader *in = pd_reader_open(&opt.common);

	recording_count(in, &opt, out);
	return pd_filter_close(in, out);
}
