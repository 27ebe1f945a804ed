#include "pdhist/options.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/message.h"
#include "common/record/field.h"

enum { IS_FILTER = 1 }; /* the tag of the options that a report's heading names */

/* A mistyped path should not have to wait for the first sample that needs it. */
static void take_path(const struct pd_parsed_option *given, bool is_folder)
{
	struct stat st;

	if (stat(given->text, &st) != 0)
		pd_fail_errno("%s %s", given->flag, given->text);
	if (S_ISDIR(st.st_mode) != is_folder)
		pd_fail("%s %s: expected a %s", given->flag, given->text,
			is_folder ? "folder" : "file");
	pd_take_text(given);
}

static void take_file(const struct pd_parsed_option *given)
{
	take_path(given, false);
}

static void take_folder(const struct pd_parsed_option *given)
{
	take_path(given, true);
}

static void take_keys(const struct pd_parsed_option *given)
{
	*(struct keys *)given->member = keys_parse(given->text);
}

static void take_weight(const struct pd_parsed_option *given)
{
	if (!pd_is_field_name(given->text))
		pd_misuse(
		    "--weight %s: expected FIELD or FIELD:TYPE; the types are " PD_FIELD_TYPES,
		    given->text);
	pd_take_text(given);
}

static _Noreturn void refuse_graph_style(const char *style)
{
	pd_misuse("-g %s: how call graphs look is for pdprint: pdhist | pdprint -g %s", style,
		  style);
}

static void take_stacks(const struct pd_parsed_option *given)
{
	if (given->text)
		refuse_graph_style(given->text);
	*(enum choice *)given->member = CHOICE_YES;
}

static void take_names(const struct pd_parsed_option *given)
{
	name_filter_add(given->member, given->flag, given->text);
}

static void take_pattern(const struct pd_parsed_option *given)
{
	pattern_add(given->member, given->flag, given->text);
}

static void take_ranges(const struct pd_parsed_option *given)
{
	range_filter_add(given->member, given->flag, given->text);
}

static void take_times(const struct pd_parsed_option *given)
{
	range_filter_add_times(given->member, given->flag, given->text);
}

static const struct pd_option options[] = {
	{ "-i, --input FILE", "read FILE, not standard input; repeat it to merge several",
	  PD_LIST(inputs) },
	{ "-s, --sort KEYS", "what tells rows apart (default: comm,dso,symbol)",
	  PD_INTO(keys, take_keys) },
	{ "-b, --branch-stack", "count branches", PD_CHOICE(branches, CHOICE_YES) },
	{ "--no-branch-stack", "count samples", PD_CHOICE(branches, CHOICE_NO) },
	{ "--wall", "add running and waiting into one event, after pdinject -s", PD_FLAG(wall) },
	{ "--latency", "keep how long the calls or waits took", PD_CHOICE(latency, CHOICE_YES) },
	{ "--no-latency", "drop the durations", PD_CHOICE(latency, CHOICE_NO) },
	{ "--mem-mode", "weigh each memory access by its latency", PD_FLAG(mem_mode) },
	{ "--weight FIELD", "weigh each sample by a field, such as a probe's arg1 or retval",
	  PD_INTO(weight, take_weight) },
	{ "--detail", "also keep threads, times and lines, for the page and the browser",
	  PD_FLAG(detail) },
	{ "--interval TIME", "write a histogram for each TIME, such as 1s",
	  PD_DURATION(interval, 1000000000) },
	{ "--rotate PATTERN", "each in a file of its own, such as 'DIR/%F/%H%M.hist'",
	  PD_TEXT(rotate) },
	{ "--samples", "write a named row for each sample", PD_CHOICE(series, PD_HIST_SAMPLES) },
	{ "--show-switch-events", "and one for each switch", PD_FLAG(switches) },
	{ "--tasks", "print the tree of processes, with their times", PD_FLAG(tasks) },
	{ "--maps", "list the address spaces as text", PD_FLAG(maps) },
	{ .help = "Stacks:" },
	{ "-g, --call-graph[=STYLE]", "insist on stacks; give a STYLE to pdprint instead",
	  PD_INTO(stacks, take_stacks) },
	{ "--no-stacks", "drop the stacks", PD_CHOICE(stacks, CHOICE_NO) },
	{ "--children", "add to each row what its callees cost", PD_CHOICE(children, CHOICE_YES) },
	{ "--no-children", "leave the callees' cost out", PD_CHOICE(children, CHOICE_NO) },
	{ "--max-stack N", "keep the N innermost frames", PD_NUMBER(max_stack, 1, UINT32_MAX) },
	{ "--inline", "add inlined functions to the stacks", PD_CHOICE(inlines, CHOICE_YES) },
	{ "--no-inline", "leave inlined functions out", PD_CHOICE(inlines, CHOICE_NO) },
	{ "--wakers", "go on from a wait's stack to that of the thread that ended it",
	  PD_FLAG(wakers) },
	{ "-p, --parent REGEX", "add the key parent: the innermost function that matches",
	  PD_TEXT(filter.parent_text) },
	{ "-x, --exclude-other", "keep only the samples that have a parent",
	  PD_FLAG(filter.exclude_other), .tags = IS_FILTER },
	{ .help = "Filters (a LIST is a,b or file://PATH):" },
	{ "-c, --comms LIST", "keep these commands", PD_INTO(filter.comms, take_names),
	  .tags = IS_FILTER },
	{ "-d, --dsos LIST", "these binaries", PD_INTO(filter.dsos, take_names),
	  .tags = IS_FILTER },
	{ "-S, --symbols LIST", "these functions", PD_INTO(filter.symbols, take_names),
	  .tags = IS_FILTER },
	{ "--symbol-filter LIST", "the functions whose names contain one of these",
	  PD_INTO(filter.symbol_parts, take_names), .tags = IS_FILTER },
	{ "--focus REGEX", "the stacks that have a function which matches",
	  PD_INTO(filter.patterns[PATTERN_FOCUS], take_pattern), .tags = IS_FILTER },
	{ "--ignore REGEX", "drop those stacks",
	  PD_INTO(filter.patterns[PATTERN_IGNORE], take_pattern), .tags = IS_FILTER },
	{ "--hide REGEX", "drop only those functions, and charge their callers",
	  PD_INTO(filter.patterns[PATTERN_HIDE], take_pattern), .tags = IS_FILTER },
	{ "-e, --event LIST", "keep these events", PD_INTO(filter.events, take_names),
	  .tags = IS_FILTER },
	{ "-C, --cpu CPUS", "these CPUs, such as 0,2-5", PD_INTO(filter.cpus, take_ranges),
	  .tags = IS_FILTER },
	{ "--pid PIDS", "these processes", PD_INTO(filter.tgids, take_ranges), .tags = IS_FILTER },
	{ "--tid TIDS", "these threads", PD_INTO(filter.pids, take_ranges), .tags = IS_FILTER },
	{ "--time START,STOP", "these times", PD_INTO(filter.times, take_times),
	  .tags = IS_FILTER },
	{ "--min-period TIME", "the calls and waits that took TIME or longer",
	  PD_DURATION(filter.min_period, 1), .tags = IS_FILTER },
	{ "-U, --hide-unresolved", "drop the samples that have no symbol",
	  PD_FLAG(filter.hide_unresolved), .tags = IS_FILTER },
	{ .help = "Names:" },
	{ "-k, --vmlinux FILE", "the recorded kernel", PD_INTO(symbols.vmlinux, take_file) },
	{ "--kallsyms FILE", "or its symbols", PD_INTO(symbols.kallsyms, take_file) },
	{ "-m, --modules", "read the modules' symbols from their files", PD_FLAG(symbols.modules) },
	{ "--symfs DIR", "look for files under DIR", PD_INTO(symbols.symfs, take_folder) },
	{ "--buildid-dir DIR", "perf's cache of binaries (default: ~/.debug)",
	  PD_INTO(symbols.cache, take_folder) },
	{ "--no-demangle", "leave C++, Rust and OCaml names as they are",
	  PD_FLAG(symbols.no_demangle) },
};

static void note_option(const struct pd_parsed_option *given)
{
	if (given->option->tags & IS_FILTER)
		filter_describe(&((struct options *)given->options)->filter, given->flag,
				given->text);
}

static void refuse_flag(const char *flag)
{
	if (pd_flag_is_among(flag, "-n -t -w -D -G -I -M -T --annotate --asm-raw --column-widths "
				   "--diff --disassembler-style "
				   "--distribution --dump-raw-trace --fail-above --fail-slower "
				   "--field-separator --format --group "
				   "--header --header-only --inverted --no-group --objdump "
				   "--percent-limit --percentage --pretty "
				   "--show-info --show-nr-samples --show-total-period "
				   "--showcpuutilization --source --stats "
				   "--stdio --threads --tui"))
		pd_misuse(
		    "%s is pdprint's option: pdhist decides what is counted, pdprint how it looks",
		    flag);
}

static void refuse_operand(const void *opt, const char *word)
{
	if (((const struct options *)opt)->stacks == CHOICE_YES && access(word, F_OK) != 0)
		refuse_graph_style(word);
}

static void complete_durations(struct options *opt)
{
	bool latency = opt->latency == CHOICE_YES;
	const char *flag = options_duration_flag(opt);

	if (!flag)
		return;
	if (latency && opt->series == PD_HIST_SAMPLES)
		pd_misuse("--latency adds samples up; --samples alone shows how long each took");
	if (latency && opt->weight)
		pd_misuse("--latency needs the durations that --weight replaces");
	if (opt->mem_mode || opt->maps || opt->tasks || opt->branches == CHOICE_YES ||
	    opt->keys.mask & KEYS_BRANCH)
		pd_misuse(
		    "%s is for calls and waits, so not for --mem-mode, --maps, --tasks or branches",
		    flag);
	opt->branches = CHOICE_NO;
}

static void check_output(const char *path)
{
	const char *dot = path ? strrchr(path, '.') : NULL;

	if (dot && (strcasecmp(dot, ".html") == 0 || strcasecmp(dot, ".svg") == 0))
		pd_misuse("-o %s: pdprint draws the pictures; use: pdhist | pdprint -o %s", path,
			  path);
}

static void complete(struct options *opt)
{
	complete_durations(opt);
	check_output(opt->common.output);
	if (opt->stacks == CHOICE_NO &&
	    (opt->children == CHOICE_YES || opt->inlines == CHOICE_YES || opt->wakers))
		pd_misuse("%s needs the stacks that --no-stacks drops",
			  opt->inlines == CHOICE_YES ? "--inline"
			  : opt->wakers		     ? "--wakers"
						     : "--children");
	if (opt->series == (PD_HIST_INTERVAL | PD_HIST_SAMPLES))
		pd_misuse("--interval and --samples cannot be combined");
	if (opt->rotate && (!opt->interval || opt->common.output || !*opt->rotate))
		pd_misuse("--rotate names a file for each --interval, so it needs a pattern and "
			  "that, and takes no -o");
	if (opt->series == PD_HIST_SAMPLES && opt->children == CHOICE_YES)
		pd_misuse("--children adds samples up, which --samples does not");
	if (opt->branches == CHOICE_NO && opt->keys.mask & KEYS_BRANCH)
		pd_misuse("--no-branch-stack: one of the keys counts branches");
	if (opt->switches && (opt->series != PD_HIST_SAMPLES || opt->wall))
		pd_misuse("--show-switch-events needs --samples, and does not go with --wall");
	if (opt->detail && (opt->series == PD_HIST_SAMPLES || opt->branches == CHOICE_YES ||
			    opt->keys.mask & KEYS_BRANCH))
		pd_misuse(
		    "--detail is for samples that are added up, so not for --samples or branches");
	if (opt->wall && opt->branches == CHOICE_YES)
		pd_misuse("--wall adds up time, not branches");
	if (opt->mem_mode &&
	    (opt->wall || opt->branches == CHOICE_YES || opt->keys.mask & KEYS_BRANCH))
		pd_misuse("--mem-mode adds up latency, so not time or branches");
	if (opt->weight && (opt->wall || opt->mem_mode || opt->branches == CHOICE_YES ||
			    opt->keys.mask & KEYS_BRANCH))
		pd_misuse("--weight adds up a field, so not time, latency or branches");
	if (opt->wall || opt->detail || opt->mem_mode || opt->weight)
		opt->branches = CHOICE_NO;
	if (opt->maps && opt->tasks)
		pd_misuse("--maps and --tasks cannot be combined");
	if ((opt->maps || opt->tasks) &&
	    (opt->keys.count || opt->series || opt->common.level || opt->wall || opt->detail ||
	     opt->mem_mode || opt->wakers || opt->weight || filter_stack_flag(&opt->filter) ||
	     (opt->tasks && (opt->filter.times.flag || opt->filter.events.flag)) ||
	     filter_keys(&opt->filter) & ~(KEY(COMM) | KEY(TGID))))
		pd_misuse("%s prints text and counts nothing; of the filters it takes only -c and "
			  "--pid",
			  opt->maps ? "--maps" : "--tasks");
	filter_prepare(&opt->filter);
	opt->symbols.cache =
	    opt->symbols.cache ? pd_strdup(opt->symbols.cache) : pd_build_id_cache();
	if (!opt->inputs.count)
		*PD_PUSH(opt->inputs) = NULL;
}

void options_parse(struct options *opt, int argc, char *argv[])
{
	char *keys = keys_list(88);
	char *usage = pd_format(
	    "usage: pdhist [-s KEYS] [-i FILE]... [-o FILE] [OPTION...]\n"
	    "Count a recording's samples in named rows, or merge histograms, for pdprint to show.\n"
	    "Folded stacks, pprof, .cpuprofile and the text of perf script are input too.\n"
	    "The keys of --sort are:\n %s\n",
	    keys);

	*opt = (struct options){ .symbols.symfs = "", .max_stack = STACK_DEPTH_MAX };
	pd_parse_options(&(struct pd_command){ usage, options, PD_COUNT(options), PD_WRITES_STREAM,
					       note_option, refuse_flag, refuse_operand },
			 opt, argc, argv);
	free(usage);
	free(keys);
	opt->series |= opt->interval ? PD_HIST_INTERVAL : 0;
	complete(opt);
}

void options_free(struct options *opt)
{
	filter_free(&opt->filter);
	free(opt->inputs.items);
	free(opt->symbols.cache);
}

struct keys options_usual_keys(const struct options *opt)
{
	return keys_parse(opt->series == PD_HIST_SAMPLES ? "comm,pid,tgid,cpu,addr,symbol,dso"
			  : opt->mem_mode		 ? "mem,symbol,dso,symbol_daddr"
							 : "comm,dso,symbol");
}

const char *options_recording_flag(const struct options *opt)
{
	return opt->filter.min_period ? "--min-period"
	       : opt->switches	      ? "--show-switch-events"
	       : opt->mem_mode	      ? "--mem-mode"
	       : opt->weight	      ? "--weight"
	       : opt->wakers	      ? "--wakers"
				      : NULL;
}

const char *options_duration_flag(const struct options *opt)
{
	return opt->latency == CHOICE_YES ? "--latency"
	       : opt->filter.min_period	  ? "--min-period"
					  : NULL;
}

struct keys options_shown_keys(const struct options *opt, const struct keys *usual)
{
	const struct keys *asked = opt->keys.count ? &opt->keys : usual;
	struct keys keys = { 0 };

	if (opt->series)
		keys_add(&keys, PD_KEY_TIME);
	for (size_t n = 0; n < asked->count; n++)
		if (asked->list[n] != PD_KEY_TIME)
			keys_add(&keys, asked->list[n]);
	if (opt->switches)
		keys_add(&keys, PD_KEY_STATE);
	if (opt->filter.parent_text)
		keys_add(&keys, PD_KEY_PARENT);
	return keys;
}
