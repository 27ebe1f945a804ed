#include "pdrecord/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "common/base/message.h"
#include "pdrecord/runtimes.h"

enum { RING_BYTES_MAX = 1 << 30, QUEUE_BYTES_DEFAULT = 64 << 20 };

enum { FOR_SAMPLES = 1 }; /* the tag of the options that --stat refuses */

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

/* "N", "N,M" or ",M". */
static void take_rings(const struct pd_parsed_option *given)
{
	struct options *opt = given->options;
	const char *comma = strchr(given->text, ',');
	char *first = pd_format("%.*s", (int)strcspn(given->text, ","), given->text);

	if (comma != given->text)
		opt->ring_pages = parse_ring_pages(first);
	if (comma)
		opt->aux_pages = parse_ring_pages(comma + 1);
	free(first);
}

static void take_clock(const struct pd_parsed_option *given)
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
	struct options *opt = given->options;
	const char *text = given->text,
		   *name = strncasecmp(text, "CLOCK_", 6) == 0 ? text + 6 : text;
	char *end;
	long number = strtol(text, &end, 10);

	opt->use_clock = true;
	for (size_t i = 0; i < PD_COUNT(clocks); i++) {
		opt->clock = clocks[i].id;
		if (!strcasecmp(name, clocks[i].name) || !strcasecmp(name, clocks[i].brief) ||
		    (*text && !*end && number == clocks[i].id))
			return;
	}
	pd_misuse("-k %s: expected mono, raw, real, boot or tai", text);
}

/* Takes over problem, which may be NULL. */
static void check(const struct pd_parsed_option *given, char *problem)
{
	if (!problem)
		return;
	pd_error("%s %s: %s", given->flag, given->text, problem);
	free(problem);
	exit(PD_EXIT_MISUSE);
}

static void take_call_graph(const struct pd_parsed_option *given)
{
	struct call_graph *graph = given->member;

	if (given->text)
		check(given, call_graph_parse(given->text, graph));
	else if (!graph->kind)
		graph->kind = CALL_GRAPH_FP;
}

static void take_branches(const struct pd_parsed_option *given)
{
	if (given->text)
		check(given, branch_filter_parse(given->text, given->member));
	else
		*(uint64_t *)given->member |= PERF_SAMPLE_BRANCH_ANY;
}

static void take_frequency(const struct pd_parsed_option *given)
{
	*(uint64_t *)given->member = strcmp(given->text, "max") == 0
					 ? FREQUENCY_MAX
					 : pd_parse_number("-F", given->text, 1, INT32_MAX);
}

static void take_delay(const struct pd_parsed_option *given)
{
	*(uint64_t *)given->member = strcmp(given->text, "0") == 0 ? 0
				     : strcmp(given->text, "-1") == 0
					 ? PD_NEVER
					 : pd_parse_duration("-D", given->text, PD_MILLISECOND);
}

static void take_interval(const struct pd_parsed_option *given)
{
	*(uint64_t *)given->member = pd_parse_duration("-I", given->text, PD_MILLISECOND);
	if (*(uint64_t *)given->member < PD_MILLISECOND)
		pd_misuse("-I %s: an interval is at least 1ms", given->text);
}

static void take_cgroups(const struct pd_parsed_option *given)
{
	if (*(const char **)given->member)
		pd_misuse("-G is given twice; name the cgroups in one list, such as -G a,b");
	pd_take_text(given);
}

static void take_filter(const struct pd_parsed_option *given)
{
	struct options *opt = given->options;

	*PD_PUSH(opt->filters) = (struct filter_option){ given->text, opt->events.count };
}

static void take_runtime(const struct pd_parsed_option *given)
{
	*(unsigned *)given->member |= 1U << given->option->min;
}

static const struct pd_option options[] = {
	{ .help = "Events:" },
	{ "-e, --event LIST",
	  "such as cycles:u,sched:sched_switch or '{a,b}:S' (default: cycles:P)", PD_LIST(events) },
	{ "--group", "make one group of all the events", PD_FLAG(group) },
	{ "--filter EXPR", "keep the samples of the -e before it for which EXPR holds",
	  PD_CALL(take_filter) },
	{ "--calls LIST", "time each [BINARY:]FUNCTION, for pdinject --calls", PD_LIST(calls),
	  .tags = FOR_SAMPLES },
	{ "--syscalls[=LIST]", "time system calls, likewise", PD_LIST(syscalls),
	  .tags = FOR_SAMPLES },
	{ "--list", "show this machine's events, or a binary's probes", PD_FLAG(list) },
	{ "--dry-run", "write only the header, for pdprint --header", PD_FLAG(dry_run) },
	{ "--stat", "count the events rather than sample them", PD_FLAG(stat) },
	{ "-I, --interval, --interval-print MS", "with --stat, write the counts this often",
	  PD_INTO(interval, take_interval) },
	{ "-r, --repeat N", "with --stat, run COMMAND N times for a mean and spread",
	  PD_NUMBER(repeat, 1, 1000000) },
	{ .help = "Where and when:" },
	{ "-a, --all-cpus", "everything, while COMMAND runs", PD_FLAG(cpu_wide) },
	{ "-C, --cpu LIST", "on these CPUs, such as 0,2-3", PD_TEXT(cpus) },
	{ "-p, --pid LIST", "these processes", PD_LIST(pids) },
	{ "--descendants", "and the children that they have already", PD_FLAG(descendants) },
	{ "-t, --tid LIST", "these threads", PD_LIST(tids) },
	{ "-u, --uid USER", "this user's processes", PD_TEXT(user) },
	{ "-G, --cgroup NAME", "whatever runs in this cgroup", PD_INTO(cgroups, take_cgroups) },
	{ "-i, --no-inherit", "not the threads and processes that they start",
	  PD_FLAG(no_inherit) },
	{ "-D, --delay MS", "begin after this time; with -1, when told to",
	  PD_INTO(delay, take_delay) },
	{ "--control CHANNELS",
	  "take commands such as enable and disable, as perf does, from fifo:CONTROL[,ACK] or "
	  "fd:CONTROL[,ACK]",
	  PD_TEXT(control) },
	{ "--last TIME",
	  "keep only the last TIME, and save that on SIGUSR2 and at the end; -o is then a pattern, "
	  "such as app-%F-%T.data",
	  PD_DURATION(last, PD_SECOND), .tags = FOR_SAMPLES },
	{ "--duration TIME", "end after this time, such as 10s", PD_DURATION(duration, PD_SECOND) },
	{ .help = "Buffers:" },
	{ "-m, --mmap-pages N[,M]", "each CPU's buffer (default: 512K) and AUX buffer",
	  PD_CALL(take_rings), .tags = FOR_SAMPLES },
	{ "--buffer SIZE", "hold this much for a slow reader (default: 64M)",
	  PD_SIZE(queue_bytes, 1), .tags = FOR_SAMPLES },
	{ .help = "Samples:" },
	{ "-F, --freq HZ|max", "samples a second (default: 4000; about 210 for dwarf)",
	  PD_INTO(frequency, take_frequency), .tags = FOR_SAMPLES },
	{ "-c, --count N", "one sample every N events instead", PD_NUMBER(period, 1, INT64_MAX),
	  .tags = FOR_SAMPLES },
	{ "-g", "record call chains, by frame pointers", PD_INTO(call_graph, take_call_graph),
	  .tags = FOR_SAMPLES },
	{ "--call-graph HOW", "or by fp[,DEPTH], dwarf[,SIZE] or lbr",
	  PD_INTO(call_graph, take_call_graph), .tags = FOR_SAMPLES },
	{ "-b, --branch-any", "record the latest branches", PD_INTO(branches, take_branches),
	  .tags = FOR_SAMPLES },
	{ "-j, --branch-filter K", "only these kinds, such as any_call,u",
	  PD_INTO(branches, take_branches), .tags = FOR_SAMPLES },
	{ "-d, --data", "record the addresses of data", PD_FLAG(data), .tags = FOR_SAMPLES },
	{ "--sample-cpu", "record each sample's CPU, as -a and -C do", PD_FLAG(sample_cpu),
	  .tags = FOR_SAMPLES },
	{ "-s, --thread-counts", "record each thread's totals", PD_FLAG(thread_counts),
	  .tags = FOR_SAMPLES },
	{ "--off-cpu", "record waits too, for pdinject -s | pdhist --wall", PD_FLAG(off_cpu),
	  .tags = FOR_SAMPLES },
	{ "--wakers", "and who ended each, for pdhist --wakers", PD_FLAG(wakers),
	  .tags = FOR_SAMPLES },
	{ "--switch-events", "record context switches", PD_FLAG(switch_events),
	  .tags = FOR_SAMPLES },
	{ "--cmdlines", "record command lines, for pdhist --tasks", PD_FLAG(cmdlines),
	  .tags = FOR_SAMPLES },
	{ "-k, --clockid CLOCK", "take times from mono, raw, real, boot or tai",
	  PD_CALL(take_clock), .tags = FOR_SAMPLES },
	{ .help = "Runtimes, which need no flag or restart; each implies dwarf:" },
};

static void note_option(const struct pd_parsed_option *given)
{
	if (given->option->tags & FOR_SAMPLES)
		((struct options *)given->options)->sample_flag = given->flag;
}

static char **parse(struct options *opt, int argc, char *argv[])
{
	struct pd_option all[PD_COUNT(options) + RUNTIMES];
	const struct pd_command command = {
		"usage: pdrecord [OPTION...] [-- COMMAND [ARG...]]\n"
		"       pdrecord --list [BINARY] [PATTERN...]\n"
		"Sample COMMAND, some processes, or (by default) all CPUs until Ctrl-C.\n\n"
		"    pdrecord -- make | pdhist | pdprint\n"
		"    pdrecord --stat -- make | pdprint\n",
		all, PD_COUNT(all), PD_WRITES_STREAM | PD_RUNS_COMMAND, .note = note_option
	};

	memcpy(all, options, sizeof(options));
	for (unsigned n = 0; n < RUNTIMES; n++)
		all[PD_COUNT(options) + n] =
		    (struct pd_option){ runtimes[n]->flag, runtimes[n]->help,
					PD_INTO(runtimes, take_runtime), .min = n,
					.tags = FOR_SAMPLES };
	return pd_parse_options(&command, opt, argc, argv);
}

static void settle_target(struct options *opt)
{
	const char *given[4];
	size_t count = 0;

	if (opt->cpu_wide || opt->cgroups)
		given[count++] = opt->cpu_wide ? "-a" : "-G";
	if (opt->pids.count)
		given[count++] = "-p";
	if (opt->tids.count)
		given[count++] = "-t";
	if (opt->user)
		given[count++] = "-u";
	if (count > 1)
		pd_misuse("%s and %s both say which tasks to sample; give one of them", given[0],
			  given[1]);
	opt->cpu_wide |= opt->cgroups || (!count && (opt->cpus || !opt->command));
	opt->sample_cpu |= opt->cpu_wide || opt->cpus;
	opt->no_inherit |= opt->tids.count > 0;
	if (opt->descendants && !opt->pids.count)
		pd_misuse("--descendants are those of -p's processes; add -p");
	if (opt->off_cpu && opt->cpus)
		pd_misuse("--off-cpu must follow threads wherever they run; leave out -C");
	if (opt->off_cpu && opt->cgroups && strchr(opt->cgroups, ','))
		pd_misuse("--off-cpu follows one set of threads, so -G takes one cgroup");
	if (opt->thread_counts && opt->cpu_wide)
		pd_misuse("-s: whole CPUs have no totals by thread; name a command, -p, -t or -u");
}

static void check_times(const struct options *opt)
{
	const char *output = opt->common.output;

	if (opt->delay == PD_NEVER && !opt->control)
		pd_misuse("-D -1 waits for the command enable; add --control");
	if (opt->last && (!output || strcmp(output, "-") == 0))
		pd_misuse("--last saves files, so it needs -o, such as -o 'app-%%F-%%T.data'");
	if (opt->last && opt->thread_counts)
		pd_misuse("-s gives the totals of the whole run, which --last does not keep");
	if (opt->repeat && !(opt->stat && opt->command))
		pd_misuse("-r needs --stat and a command to repeat");
	if (opt->repeat && (opt->interval || opt->delay || opt->duration || opt->control ||
			    opt->pids.count || opt->tids.count || opt->user))
		pd_misuse("-r counts whole runs of the command, so it takes no -I, -D, --duration, "
			  "--control, -p, -t or -u");
}

static void check_runtimes(struct options *opt)
{
	const char *flag = runtimes[__builtin_ctz(opt->runtimes)]->flag;

	if (opt->call_graph.kind == CALL_GRAPH_LBR)
		pd_misuse("%s places its frames by a dump of the stack, so not by lbr", flag);

	char *problem = call_graph_parse("dwarf", &opt->call_graph);

	if (problem)
		pd_misuse("%s: %s", flag, problem);
}

struct options options_parse(int argc, char *argv[])
{
	struct options opt = { .argv = argv, .queue_bytes = QUEUE_BYTES_DEFAULT };
	char **command = parse(&opt, argc, argv);

	opt.command = *command ? command : NULL;
	opt.switch_events |= opt.off_cpu;
	if (opt.frequency && opt.period)
		pd_misuse("-F and -c both say how often to sample; give one of them");
	if (opt.stat && opt.sample_flag)
		pd_misuse("%s is about samples, and --stat takes none", opt.sample_flag);
	if (opt.wakers && !opt.off_cpu)
		pd_misuse("--wakers says who ended each wait; add --off-cpu");
	if (opt.runtimes)
		check_runtimes(&opt);
	/* The remote reader compares its own times with those of the samples. */
	if (!opt.use_clock &&
	    (opt.off_cpu || opt.runtimes || call_graph_is_whole(&opt.call_graph))) {
		opt.use_clock = true;
		opt.clock = CLOCK_MONOTONIC;
	}
	if (opt.interval && !opt.stat)
		pd_misuse("-I needs --stat; for a profile per interval, use pdhist --interval");
	if (opt.group && !opt.events.count)
		pd_misuse("--group needs -e, to name the group's events");
	check_times(&opt);
	settle_target(&opt);
	return opt;
}

void options_free(struct options *opt)
{
	free(opt->events.items);
	free(opt->calls.items);
	free(opt->syscalls.items);
	free(opt->filters.items);
	free(opt->pids.items);
	free(opt->tids.items);
}
