/* pdsort: put a recording's records in time order. */
#include "common/cli/options.h"
#include "pdsort/sort.h"

enum { DEFAULT_MEMORY = 256 << 20, LEAST_MEMORY = 4 << 20 };

struct options {
	struct pd_options common;
	size_t max_bytes;
};

static const char usage[] =
    "usage: pdsort [-m SIZE] [-z[LEVEL]] [-i FILE] [-o FILE]\n"
    "Put a recording's records in time order.\n"
    "\n"
    "  -i, --input FILE     read FILE, not standard input\n"
    "  -o, --output FILE    write a perf.data file, not a stream\n"
    "  -m, --memory SIZE    sort through a file in TMPDIR beyond SIZE (default 256M)\n"
    "  -z[LEVEL], --compression-level[=LEVEL]\n"
    "                       compress the output with zstd\n";

static const struct option long_options[] = {
	PD_LONG_OPTIONS,
	PD_LONG_INPUT,
	PD_LONG_COMPRESS,
	{ "memory", required_argument, NULL, 'm' },
	{ 0 },
};

static struct options parse_options(int argc, char *argv[])
{
	static const char letters[] = PD_SHORT_OPTIONS PD_SHORT_INPUT PD_SHORT_COMPRESS "m:";
	struct options opt = { .max_bytes = DEFAULT_MEMORY };

	for (int c; (c = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
		if (c == 'm') {
			uint64_t size = pd_parse_size("-m", optarg, LEAST_MEMORY);

			opt.max_bytes = size < SIZE_MAX ? (size_t)size : SIZE_MAX;
		} else {
			pd_option(&opt.common, c, argv, usage);
		}
	}
	pd_no_operands(argc, argv);
	return opt;
}

int main(int argc, char *argv[])
{
	struct options opt = parse_options(argc, argv);
	struct pd_writer *out = pd_writer_open(opt.common.output, opt.common.level);
	struct pd_reader *in = pd_reader_open(opt.common.input, opt.common.force);

	pd_writer_follow(out, in);
	sort_recording(in, out, opt.max_bytes);
	return pd_filter_close(in, out);
}
