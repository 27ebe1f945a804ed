#include "pdhist/options.h"

#include <stdlib.h>

enum { OPTION_KALLSYMS = PD_OPTION_FIRST, OPTION_NO_DEMANGLE };

static const char usage[] =
    "usage: pdhist [-s KEYS] [-i FILE] [-o FILE] [OPTION...]\n"
    "Count a recording's samples in named rows, for pdprint to show.\n\n"
    "  -s, --sort KEYS      what tells rows apart (default: comm,dso,symbol)\n"
    "      --kallsyms FILE  the recorded kernel's symbols\n"
    "      --no-demangle    leave C++ and Rust names as they are\n"
    "  -i, --input FILE     read this, not standard input; repeat it to merge several\n"
    "  -o, --output FILE    write a perf.data file, not a stream\n"
    "  -z[LEVEL]            compress the output with zstd\n";

static const struct option long_options[] = {
	PD_LONG_OPTIONS,
	PD_LONG_INPUT,
	PD_LONG_COMPRESS,
	{ "sort", required_argument, NULL, 's' },
	{ "kallsyms", required_argument, NULL, OPTION_KALLSYMS },
	{ "no-demangle", no_argument, NULL, OPTION_NO_DEMANGLE },
	{ 0 },
};

void options_parse(struct options *opt, int argc, char *argv[])
{
	static const char letters[] = PD_SHORT_OPTIONS PD_SHORT_INPUT PD_SHORT_COMPRESS "s:";

	*opt = (struct options){ 0 };
	for (int c; (c = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
		switch (c) {
		case 'i':
			*PD_PUSH(opt->inputs) = optarg;
			break;
		case 's':
			opt->keys = keys_parse(optarg);
			break;
		case OPTION_KALLSYMS:
			opt->symbols.kallsyms = optarg;
			break;
		case OPTION_NO_DEMANGLE:
			opt->symbols.no_demangle = true;
			break;
		default:
			pd_option(&opt->common, c, argv, usage);
		}
	}
	pd_no_operands(argc, argv);
	if (!opt->inputs.count)
		*PD_PUSH(opt->inputs) = NULL;
}

void options_free(struct options *opt)
{
	free(opt->inputs.items);
}
