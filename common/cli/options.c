#include "common/cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <libutil.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/message.h"

enum { LEVEL_MAX = 22 }; /* zstd's */

static const char common_usage[] =
    "  -f, --force          read a file that another user owns\n"
    "  -q, --quiet          print errors only\n"
    "  -v, --verbose        say more about the work\n"
    "  -h, --help           print this summary; the manual has the rest\n"
    "      --version        print the version\n";

static _Noreturn void finish_printing(void)
{
	if (fflush(stdout) != 0)
		pd_fail_errno("stdout");
	exit(EXIT_SUCCESS);
}

static _Noreturn void reject(int option, const char *word)
{
	const char letter[] = { '-', (char)optopt, 0 };
	bool is_long = strncmp(word, "--", 2) == 0 &&
		       (option == ':' || !optopt || strchr(word, '=') || optopt > UINT8_MAX);

	pd_misuse(option == ':' ? "%s needs an argument; see %s --help"
				: "%s is not an option; see %s --help",
		  is_long ? word : letter, getprogname());
}

void pd_option(struct pd_options *opt, int option, char *argv[], const char *usage)
{
	switch (option) {
	case 'f':
		opt->force = true;
		break;
	case 'i':
		if (opt->input)
			pd_misuse("-i: only pdhist takes several inputs");
		opt->input = optarg;
		break;
	case 'o':
		opt->output = optarg;
		break;
	case 'q':
	case 'v':
		pd_verbosity(option == 'v' ? 1 : -1);
		break;
	case 'z':
		opt->level = optarg ? (int)pd_parse_number("-z", optarg, 1, LEVEL_MAX) : 1;
		break;
	case 'h':
		printf("%s%s", usage, common_usage);
		finish_printing();
	case PD_OPTION_VERSION:
		printf("%s (pd) %s\n", getprogname(), PD_VERSION);
		finish_printing();
	default:
		reject(option, argv[optind - 1]);
	}
}

void pd_no_operands(int argc, char *argv[])
{
	if (optind < argc)
		pd_misuse("unexpected argument '%s'; to read a file, use -i", argv[optind]);
}

uint64_t pd_parse_number(const char *flag, const char *text, uint64_t min, uint64_t max)
{
	char *end;

	errno = 0;
	uint64_t value = strtoull(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || errno || value < min || value > max)
		pd_misuse("%s %s: expected a number from %" PRIu64 " to %" PRIu64, flag, text, min,
			  max);
	return value;
}

uint64_t pd_parse_size(const char *flag, const char *text, uint64_t min)
{
	const char *suffix = text + strspn(text, "0123456789");
	uint64_t value;

	if (suffix == text || strlen(suffix) > 1 || expand_number(text, &value) != 0 || value < min)
		pd_misuse("%s %s: expected a size such as 256M, of at least %" PRIu64 " bytes",
			  flag, text, min);
	return value;
}

uint64_t pd_parse_duration(const char *flag, const char *text, uint64_t unit)
{
	static const struct {
		const char *suffix;
		double nanoseconds;
	} units[] = { { "ns", 1 },  { "us", 1e3 }, { "ms", 1e6 },
		      { "s", 1e9 }, { "m", 60e9 }, { "h", 3600e9 } };
	char *end;
	double value = strtod(text, &end), scale = *end ? 0 : (double)unit;

	for (size_t n = 0; n < PD_COUNT(units); n++)
		if (strcmp(end, units[n].suffix) == 0)
			scale = units[n].nanoseconds;
	value = value * scale + 0.5;
	if (text + strspn(text, "0123456789.") != end || !(value >= 1 && value < 0x1p63))
		pd_misuse("%s %s: expected a time such as 2s or 100ms", flag, text);
	return (uint64_t)value;
}
