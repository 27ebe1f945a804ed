#include "pdprint/options.h"

#include "pdprint/format/format.h"

enum {
	OPTION_FORMAT = PD_OPTION_FIRST,
	OPTION_STDIO,
	OPTION_HEADER,
	OPTION_HEADER_ONLY,
	OPTION_STATS
};

static const char usage[] =
    "usage: pdprint [--format FORMAT] [--header] [--stats] [-i FILE] [-o FILE]\n"
    "Print a histogram from pdhist, or a line for each sample of a recording.\n"
    "\n"
    "  -i, --input FILE     read FILE, not standard input\n"
    "  -o, --output FILE    write the text to FILE, not standard output\n"
    "      --format FORMAT  table (the default), tsv, csv, json or folded\n"
    "      --stdio          the same as --format table\n"
    "      --header         say where and how the recording was made, above any table\n"
    "      --header-only    the same, and nothing else\n"
    "      --stats          count the records of each type\n"
    "  -I, --show-info      the whole header\n"
    "  -D, --dump-raw-trace show every record, then count them\n";

static const struct option long_options[] = {
	PD_LONG_OPTIONS,
	PD_LONG_INPUT,
	{ "dump-raw-trace", no_argument, NULL, 'D' },
	{ "show-info", no_argument, NULL, 'I' },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "header", no_argument, NULL, OPTION_HEADER },
	{ "header-only", no_argument, NULL, OPTION_HEADER_ONLY },
	{ "stats", no_argument, NULL, OPTION_STATS },
	{ "stdio", no_argument, NULL, OPTION_STDIO },
	{ 0 },
};

struct options options_parse(int argc, char *argv[])
{
	struct options opt = { .format = &table_format, .report = true };

	for (int c; (c = getopt_long(argc, argv, PD_SHORT_OPTIONS PD_SHORT_INPUT "DI", long_options,
				     NULL)) != -1;) {
		switch (c) {
		case OPTION_FORMAT:
			opt.format = format_named(optarg);
			break;
		case OPTION_STDIO:
			opt.format = &table_format;
			break;
		case OPTION_HEADER:
			opt.header = true;
			break;
		case OPTION_HEADER_ONLY:
			opt.header = true;
			opt.report = false;
			break;
		case 'I':
			opt.header = opt.show_info = true;
			break;
		case 'D':
			opt.dump = opt.stats = true;
			opt.report = false;
			break;
		case OPTION_STATS:
			opt.stats = true;
			opt.report = false;
			break;
		default:
			pd_option(&opt.common, c, argv, usage);
		}
	}
	pd_no_operands(argc, argv);
	if ((opt.header || opt.stats) && !opt.format->listings)
		pd_misuse("--format %s holds only histograms, not --header or --stats",
			  opt.format->name);
	if (opt.header && opt.format->one_table) {
		if (opt.stats)
			pd_misuse("--format %s holds one table; give --header or --stats, not both",
				  opt.format->name);
		opt.report = false;
	}
	return opt;
}
