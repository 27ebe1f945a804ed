#include "pdrecord/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "common/message.h"

enum { OPTION_SAMPLE_CPU = PD_OPTION_FIRST, OPTION_CALL_GRAPH, RING_BYTES_MAX = 1 << 30 };

static const char usage[] =
    "usage: pdrecord [OPTION...] [-- COMMAND [ARG...]]\n"
    "Sample COMMAND, some processes, or (by default) all CPUs until Ctrl-C.\n"
    "\n"
    "    pdrecord -- make | pdhist | pdprint\n"
    "\n"
    "  -e, --event LIST        what to sample, each NAME[:u|:k] (default: cycles)\n"
    "  -F, --freq HZ|max       samples a second (default: 4000)\n"
    "  -c, --count N           one sample every N events instead\n"
    "  -g                      record call chains, by frame pointers\n"
    "      --call-graph HOW    or by fp[,DEPTH], dwarf[,SIZE] or lbr\n"
    "  -k, --clockid CLOCK     take times from mono, raw, real, boot or tai\n"
    "  -a, --all-cpus          sample everything, while COMMAND runs\n"
    "  -C, --cpu LIST          sample on these CPUs, such as 0,2-3\n"
    "  -p, --pid LIST          sample these processes\n"
    "      --sample-cpu        record each sample's CPU, as -a and -C do\n"
    "  -m, --mmap-pages N      each CPU's buffer, in pages or as a size (default: 512K)\n"
    "  -o, --output FILE       write a perf.data file, not a stream\n"
    "  -z[LEVEL]               compress with zstd\n";

static const struct option long_options[] = {
	PD_LONG_OPTIONS,
	PD_LONG_COMPRESS,
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },
	{ "clockid", required_argument, NULL, 'k' },
	{ "count", required_argument, NULL, 'c' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "event", required_argument, NULL, 'e' },
	{ "freq", required_argument, NULL, 'F' },
	{ "mmap-pages", required_argument, NULL, 'm' },
	{ "pid", required_argument, NULL, 'p' },
	{ "sample-cpu", no_argument, NULL, OPTION_SAMPLE_CPU },
	{ 0 },
};

/* A bare number counts pages, as in perf.  The kernel takes only powers of two. */
static size_t parse_ring_pages(const char *text)
{
	uint64_t page = (uint64_t)getpagesize(), bytes;
	size_t pages = 1;

	if (*text && isalpha((unsigned char)text[strlen(text) - 1]))
		bytes = pd_parse_size("-m", text, 1);
	else
		bytes = page * pd_parse_number("-m", text, 1, RING_BYTES_MAX / page);
	if (bytes > RING_BYTES_MAX)
		pd_misuse("-m %s: a buffer can be at most 1G", text);
	while (pages * page < bytes)
		pages *= 2;
	return pages;
}

static int parse_clock(const char *text)
{
	static const struct {
		const char *name, *brief;
		int id;
	} clocks[] = {
		{ "monotonic", "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", "real", CLOCK_REALTIME },
		{ "boottime", "boot", CLOCK_BOOTTIME },
		{ "tai", "tai", CLOCK_TAI },
	};
	const char *name = strncasecmp(text, "CLOCK_", 6) == 0 ? text + 6 : text;
	char *end;
	long number = strtol(text, &end, 10);

	for (size_t i = 0; i < PD_COUNT(clocks); i++)
		if (!strcasecmp(name, clocks[i].name) || !strcasecmp(name, clocks[i].brief) ||
		    (*text && !*end && number == clocks[i].id))
			return clocks[i].id;
	pd_misuse("-k %s: expected mono, raw, real, boot or tai", text);
}

struct options options_parse(int argc, char *argv[])
{
	static const char letters[] = "+" PD_SHORT_OPTIONS PD_SHORT_COMPRESS "aC:c:e:F:gk:m:p:";
	struct options opt = { .argv = argv };

	for (int c; (c = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
		switch (c) {
		case 'a':
			opt.cpu_wide = true;
			break;
		case 'C':
			opt.cpus = optarg;
			break;
		case 'c':
			opt.period = pd_parse_number("-c", optarg, 1, INT64_MAX);
			break;
		case 'e':
			*PD_PUSH(opt.events) = optarg;
			break;
		case 'F':
			opt.frequency = strcmp(optarg, "max") == 0
					    ? FREQUENCY_MAX
					    : pd_parse_number("-F", optarg, 1, INT32_MAX);
			break;
		case 'g':
			if (!opt.call_graph.kind)
				opt.call_graph.kind = CALL_GRAPH_FP;
			break;
		case OPTION_CALL_GRAPH:
			opt.call_graph = call_graph_parse(optarg);
			break;
		case 'k':
			opt.clock = parse_clock(optarg);
			opt.use_clock = true;
			break;
		case 'm':
			opt.ring_pages = parse_ring_pages(optarg);
			break;
		case 'p':
			*PD_PUSH(opt.pids) = optarg;
			break;
		case OPTION_SAMPLE_CPU:
			opt.sample_cpu = true;
			break;
		default:
			pd_option(&opt.common, c, argv, usage);
		}
	}
	if (opt.frequency && opt.period)
		pd_misuse("-F and -c both say how often to sample; give one of them");
	if (opt.cpu_wide && opt.pids.count)
		pd_misuse("-a samples every process and -p only some; give one of them");
	if (optind < argc)
		opt.command = argv + optind;
	if (!opt.events.count)
		*PD_PUSH(opt.events) = "cycles";
	opt.cpu_wide |= !opt.pids.count && (opt.cpus || !opt.command);
	opt.sample_cpu |= opt.cpu_wide || opt.cpus;
	return opt;
}

void options_free(struct options *opt)
{
	free(opt->events.items);
	free(opt->pids.items);
}
