/* pdsort: put a recording's records in time order. */
#include <sys/param.h>

#include "common/cli/options.h"
#include "pdsort/sort.h"

enum { DEFAULT_MEMORY = 256 << 20, LEAST_MEMORY = 4 << 20 };

struct options {
	struct pd_options common;
	uint64_t max_bytes;
};

static const struct pd_option options[] = {
	{ "-m, --memory SIZE", "sort through a file in TMPDIR beyond SIZE (default: 256M)",
	  PD_SIZE(max_bytes, LEAST_MEMORY) },
};

static const struct pd_command command = {
	"usage: pdsort [-m SIZE] [-z[LEVEL]] [-i FILE] [-o FILE]\n"
	"Put a recording's records in time order.\n",
	options, PD_COUNT(options), .flags = PD_READS | PD_WRITES_STREAM
};

int main(int argc, char *argv[])
{
	struct options opt = { .max_bytes = DEFAULT_MEMORY };

	pd_parse_options(&command, &opt, argc, argv);

	struct pd_writer *out = pd_writer_open(opt.common.output, opt.common.level);
	struct pd_reader *in = pd_reader_open(opt.common.input, opt.common.force);

	pd_writer_follow(out, in);
	sort_recording(in, out, (size_t)MIN(opt.max_bytes, SIZE_MAX));
	return pd_filter_close(in, out);
}
