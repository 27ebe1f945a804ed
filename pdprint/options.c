/* The command line: its options, and which of them each format can use. */
#include <stdlib.h>
#include <unistd.h>

#include "common/base/message.h"
#include "pdprint/format/formats.h"
#include "pdprint/output/options.h"
#include "pdprint/picture/picture.h"
#include "pdprint/table/table.h"
#include "pdprint/tui/tui.h"

/* The outputs that an option can affect. */
enum {
	IN_FIELDS = 1 << 0, /* the rows of tsv, csv and json */
	IN_TABLE = 1 << 1,
	IN_CODE = 1 << 2,
	IN_SAMPLES = 1 << 3, /* of pdhist --samples */
	IN_DIFF = 1 << 4,
	IN_TUI = 1 << 5,
	IN_PICTURE = 1 << 6,
	IN_ALL = 1 << 7, /* any output that shows a histogram */
	IN_PAGE = 1 << 8,
	IN_PAGE_CODE = 1 << 9, /* with --instructions */
	IN_ROWS = IN_FIELDS | IN_TABLE | IN_DIFF | IN_TUI,
	IN_ANY_CODE = IN_CODE | IN_PAGE_CODE | IN_TUI,
};

/* What the parser keeps besides the options. */
struct parser {
	struct options opt;
	char **argv;
	PD_ARRAY(struct pd_parsed_option) shaping; /* the options that shape how rows are shown */
	bool has_graph_min, has_pretty;
};

enum { WIDTH_MAX = 4096 };

/* It is defined here so that --tui is checked even in a build without the browser. */
const struct format tui_format = {
	.name = "tui",
	.for_people = true,
	.single = true,
	.takes_detail = true,
};

static const struct format *const formats[] = { &table_format, &tsv_format,    &csv_format,
						&json_format,  &folded_format, &flamegraph_format,
						&html_format,  &pprof_format };

static const struct format *parse_format(const char *name)
{
	char known[128] = "";

	for (size_t i = 0; i < PD_COUNT(formats); i++) {
		if (strcmp(name, formats[i]->name) == 0)
			return formats[i];
		strlcat(known, i ? ", " : "", sizeof(known));
		strlcat(known, formats[i]->name, sizeof(known));
	}
	pd_misuse("--format %s: no such format; use one of %s", name, known);
}

static const struct format *format_for_file(const char *path)
{
	for (size_t i = 0; path && i < PD_COUNT(formats); i++) {
		for (size_t n = 0; n < PD_COUNT(formats[i]->suffixes); n++) {
			const char *suffix = formats[i]->suffixes[n];

			if (suffix && strlen(path) >= strlen(suffix) &&
			    strcasecmp(path + strlen(path) - strlen(suffix), suffix) == 0)
				return formats[i];
		}
	}
	return &table_format;
}

static bool find_choice(const char *text, const char *choices, unsigned *index)
{
	for (*index = 0; *choices; ++*index) {
		size_t size = strcspn(choices, "|");

		if (strlen(text) == size && strncmp(text, choices, size) == 0)
			return true;
		choices += size + (choices[size] == '|');
	}
	return false;
}

/* The index of text among choices, which have '|' between them.  Exits 2 if it is not one. */
static unsigned parse_choice(const char *flag, const char *text, const char *choices)
{
	unsigned index;

	if (!find_choice(text, choices, &index))
		pd_misuse("%s %s: use one of %s", flag, text, choices);
	return index;
}

static double parse_percent(const char *flag, const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (end == text || end[*end == '%'] || !(percent >= 0 && percent <= 100))
		pd_misuse("%s %s: give a percentage from 0 to 100", flag, text);
	return percent;
}

/* text is the argument of -g, or NULL.  Returns true if it gives a least percentage. */
static bool parse_graph(struct graph_options *graph, char *text)
{
	unsigned index, numbers = 0;

	for (const char *item; (item = strsep(&text, ","));) {
		bool is_number = *item && strchr("0123456789.", *item);

		if (find_choice(item, "graph|fractal|flat|folded|none", &index))
			graph->type = index;
		else if (find_choice(item, "caller|callee", &index))
			graph->order = ORDER_CALLER + index;
		else if (find_choice(item, "percent|period|count", &index))
			graph->value = index;
		else if (is_number && numbers++ == 0)
			graph->min_percent = parse_percent("-g", item);
		else if (is_number && numbers == 2)
			graph->limit = pd_parse_number("-g", item, 0, UINT32_MAX);
		else if (strcmp(item, "function") != 0) /* perf's word for what we always do */
			pd_misuse(
			    "-g: cannot use \"%s\"; the form is graph|fractal|flat|folded|none,"
			    "MIN,LIMIT,caller|callee,percent|period|count",
			    item);
	}
	return numbers;
}

static void take_format(const struct pd_parsed_option *given)
{
	*(const struct format **)given->member = given->text ? parse_format(given->text)
						 : strcmp(given->flag, "--tui") == 0
						     ? &tui_format
						     : &table_format;
}

static void take_gate(const struct pd_parsed_option *given)
{
	struct options *opt = given->options;

	*(double *)given->member = parse_percent(given->flag, given->text);
	opt->gate = true;
	*(given->member == &opt->fail_above ? &opt->gate_above : &opt->gate_slower) = true;
}

static void take_header_only(const struct pd_parsed_option *given)
{
	((struct options *)given->options)->report = false;
	pd_take_flag(given);
}

static void take_percent_limit(const struct pd_parsed_option *given)
{
	struct parser *p = given->options;

	p->opt.ranking.percent_limit = parse_percent(given->flag, given->text);
	if (!p->has_graph_min)
		p->opt.graph.min_percent = p->opt.ranking.percent_limit;
}

static void take_percentage(const struct pd_parsed_option *given)
{
	*(bool *)given->member = parse_choice(given->flag, given->text, "relative|absolute");
}

static void take_pretty(const struct pd_parsed_option *given)
{
	*(bool *)given->member = parse_choice(given->flag, given->text, "normal|raw");
	((struct parser *)given->options)->has_pretty = true;
}

static void take_colour(const struct pd_parsed_option *given)
{
	*(enum colour_choice *)given->member =
	    parse_choice(given->flag, given->text, "auto|always|never");
}

static void take_inverted(const struct pd_parsed_option *given)
{
	struct options *opt = given->options;

	opt->inverted = opt->graph.asked = true;
	opt->graph.order = ORDER_CALLER;
}

static void take_graph(const struct pd_parsed_option *given)
{
	struct parser *p = given->options;
	char *text = given->text;

	if (!text && p->argv[optind] && *p->argv[optind] != '-')
		text = p->argv[optind++]; /* as in perf, it may be the next word */
	p->has_graph_min |= parse_graph(&p->opt.graph, text);
	p->opt.graph.asked = true;
}

static void take_separator(const struct pd_parsed_option *given)
{
	if (!*given->text)
		pd_misuse("-t: the separator is empty");
	pd_take_text(given);
}

static void take_widths(const struct pd_parsed_option *given)
{
	struct options *opt = given->options;
	char *text = given->text;

	opt->nr_widths = 0;
	for (const char *item; (item = strsep(&text, ","));) {
		if (opt->nr_widths == WIDTHS_MAX)
			pd_misuse("-w: give at most %d widths", WIDTHS_MAX);
		opt->widths[opt->nr_widths++] = (uint16_t)pd_parse_number("-w", item, 0, WIDTH_MAX);
	}
}

/* The tags say what an option has an effect on, if it shapes how rows are shown. */
static const struct pd_option options[] = {
	{ "--format FORMAT",
	  "table (the default), tsv, csv, json, folded, flamegraph (SVG), html or pprof",
	  PD_INTO(format, take_format) },
	{ "-o, --output FILE", "write to FILE, whose extension may choose the format",
	  PD_TEXT(common.output) },
	{ "--stdio", "print a table", PD_INTO(format, take_format) },
	{ "--tui", "browse it in the terminal", PD_INTO(format, take_format) },
	{ "--diff BASELINE", "compare each row's share with that in a saved histogram",
	  PD_TEXT(baseline) },
	{ "--fail-above P", "with --diff, exit 3 if one has grown by more than P points",
	  PD_INTO(fail_above, take_gate) },
	{ "--fail-slower P",
	  "with --diff, exit 3 if the total has grown by over P percent; several histograms on a "
	  "side are several runs",
	  PD_INTO(fail_slower, take_gate) },
	{ .help = "Rows:" },
	{ "--percent-limit P", "leave out rows below P percent", PD_CALL(take_percent_limit),
	  .tags = IN_ROWS | IN_PICTURE },
	{ "--percentage WHICH",
	  "absolute for shares of all, or relative for those of what passed the filters",
	  PD_INTO(ranking.absolute, take_percentage), .tags = IN_ROWS | IN_PICTURE | IN_CODE },
	{ "--full-source-path", "show the folders of source files", PD_FLAG(ranking.full_paths),
	  .tags = IN_ROWS | IN_SAMPLES },
	{ "--name-unknown", "call a function that has no symbol DSO+0xSTART, in any format",
	  PD_FLAG(name_unknown), .tags = IN_ALL },
	{ "--short-names", "write template arguments as <>", PD_FLAG(short_names), .tags = IN_ALL },
	{ "--merge-threads", "give a function one row, or one tower, whichever thread ran it",
	  PD_FLAG(merge_threads), .tags = IN_PICTURE | IN_TUI | IN_TABLE },
	{ "-T, --threads", "show each thread's counts", PD_FLAG(threads),
	  .tags = IN_FIELDS | IN_TABLE },
	{ "--pretty STYLE", "with raw, give a line to each of those",
	  PD_INTO(raw_threads, take_pretty), .tags = IN_TABLE },
	{ .help = "Tables:" },
	{ "-n, --show-nr-samples", "add a column of samples", PD_FLAG(show_samples),
	  .tags = IN_ROWS | IN_CODE },
	{ "--show-total-period", "add a column of periods", PD_FLAG(show_period),
	  .tags = IN_ROWS | IN_CODE | IN_SAMPLES },
	{ "--showcpuutilization, --show-cpu-utilization",
	  "add the kernel's and user space's shares", PD_FLAG(ranking.modes),
	  .tags = IN_TUI | IN_TABLE },
	{ "--distribution", "draw how long the calls or waits took, after pdhist --latency",
	  PD_FLAG(distribution), .tags = IN_TABLE },
	{ "--group", "put a group's events side by side", PD_FLAG(ranking.group),
	  .tags = IN_TABLE },
	{ "-t, --field-separator SEP", "put SEP between fields, and do not align them",
	  PD_INTO(separator, take_separator), .tags = IN_TABLE },
	{ "-w, --column-widths W,...", "set the columns' widths", PD_CALL(take_widths),
	  .tags = IN_TABLE },
	{ "-g, --call-graph[=STYLE]",
	  "how to show stacks (default: graph,0.5): [graph|fractal|flat|folded|none][,MIN[,LIMIT]] "
	  "[,caller|callee][,percent|period|count]",
	  PD_CALL(take_graph), .tags = IN_TABLE | IN_SAMPLES },
	{ "-G, --inverted", "callers first", PD_CALL(take_inverted),
	  .tags = IN_PICTURE | IN_TUI | IN_TABLE },
	{ "--ns", "durations, and times of pdhist --samples, in nanoseconds", PD_FLAG(nanoseconds),
	  .tags = IN_FIELDS | IN_TABLE | IN_SAMPLES },
	{ "--color, --stdio-color WHEN", "always, never or auto", PD_INTO(colour, take_colour) },
	{ "--no-pager", "write straight to the terminal", PD_FLAG(no_pager) },
	{ .help = "Code, after pdhist --detail or pdhist --sort dso,symbol,addr:" },
	{ "--annotate SYMBOL", "show each instruction's share", PD_TEXT(annotate.symbol),
	  .tags = IN_CODE },
	{ "--source", "with source lines; in a page, the text of the hot lines",
	  PD_FLAG(annotate.source), .tags = IN_PAGE | IN_TUI | IN_CODE },
	{ "--instructions", "in a page, the instructions of the hot functions",
	  PD_FLAG(instructions), .tags = IN_PAGE },
	{ "--asm-raw", "with each instruction's bytes", PD_FLAG(annotate.raw),
	  .tags = IN_ANY_CODE },
	{ "-M, --disassembler-style STYLE", "such as intel", PD_TEXT(annotate.style),
	  .tags = IN_ANY_CODE },
	{ "--objdump PROGRAM", "the disassembler", PD_TEXT(annotate.objdump), .tags = IN_ANY_CODE },
	{ "--buildid-dir DIR", "perf's cache of binaries (default: ~/.debug)",
	  PD_TEXT(annotate.cache), .tags = IN_ANY_CODE },
	{ .help = "Any stream:" },
	{ "--header", "say where and how it was recorded, above any table", PD_FLAG(header) },
	{ "--header-only", "the same, and nothing else", PD_INTO(header, take_header_only) },
	{ "-I, --show-info", "the whole header", PD_FLAG(show_info) },
	{ "--stats", "count the records of each type", PD_FLAG(stats) },
	{ "-D, --dump-raw-trace", "show every record, then count them", PD_FLAG(dump) },
};

static void note_option(const struct pd_parsed_option *given)
{
	struct parser *p = given->options;

	if (given->option->tags)
		*PD_PUSH(p->shaping) = *given;
}

static void refuse_flag(const char *flag)
{
	static const char advice[] = "is for pdhist, which decides what is counted: pdhist";

	if (strcmp(flag, "--no-children") == 0)
		pd_misuse("--no-children %s | pdprint; it is the default there", advice);
	if (pd_flag_is_among(flag, "-b -C -c -d -e -k -m -p -S -s -U -x --branch-stack --children "
				   "--comms --cpu --detail --dsos "
				   "--event --exclude-other --hide-unresolved --inline --interval "
				   "--kallsyms --latency --maps "
				   "--max-stack --min-period --modules --no-branch-stack "
				   "--no-demangle --no-latency --no-stacks "
				   "--parent --pid --samples --sort --symbol-filter --symbols "
				   "--symfs --tasks --tid --time "
				   "--vmlinux --wall"))
		pd_misuse("%s %s %s ... | pdprint", flag, advice, flag);
}

static const struct pd_command command = {
	"usage: pdprint [--format FORMAT] [-i FILE] [-o FILE] [OPTION...]\n"
	"Print a histogram from pdhist, or a line for each sample of a recording.\n",
	options,
	PD_COUNT(options),
	PD_READS,
	note_option,
	.refuse_flag = refuse_flag
};

static void check_effect(struct options *opt, const char *flag, unsigned uses)
{
	unsigned use = opt->annotate.symbol	      ? IN_CODE
		       : opt->format == &table_format ? IN_TABLE
						      : IN_FIELDS;

	if (!opt->report)
		pd_misuse("%s is for a histogram's rows, which are not shown here", flag);
	if (uses & IN_ALL)
		return;
	if (strcmp(flag, "-G") == 0 && (opt->format->picture || opt->format == &tui_format))
		opt->graph.asked = false; /* there it works with no stacks too */
	if (opt->format->picture && uses & IN_PICTURE)
		return;
	if (opt->format == &html_format && uses & IN_PAGE_CODE && !opt->instructions)
		pd_misuse("%s needs --instructions", flag);
	if (opt->format == &html_format && uses & (IN_PAGE | IN_PAGE_CODE))
		return;
	if (uses == IN_PAGE)
		pd_misuse("%s needs --format html", flag);
	if (opt->format == &tui_format && !(uses & IN_TUI))
		pd_misuse("%s has no effect on --tui", flag);
	if (opt->format == &tui_format)
		return;
	if (opt->baseline && !(uses & IN_DIFF))
		pd_misuse("%s has no effect on --diff", flag);
	if (opt->format != &table_format && !(opt->format->dialect && uses & IN_FIELDS))
		pd_misuse("%s has no effect on --format %s", flag, opt->format->name);
	if (!(uses & use))
		pd_misuse(use == IN_CODE ? "%s has no effect on --annotate"
					 : "%s needs --annotate SYMBOL",
			  flag);
	if (!(uses & IN_SAMPLES))
		opt->table_flag = flag;
}

static void check(struct parser *p)
{
	struct options *opt = &p->opt;

	if ((opt->header || opt->stats) && !opt->format->lists)
		pd_misuse("--format %s holds only histograms", opt->format->name);
	if (opt->dump && opt->format != &table_format)
		pd_misuse("-D has no --format %s; --stats has", opt->format->name);
	if (opt->header && opt->format->dialect) {
		if (opt->stats)
			pd_misuse("--format %s holds one table; give --header or --stats, not both",
				  opt->format->name);
		opt->report = false;
	}
	for (size_t n = 0; n < p->shaping.count; n++)
		check_effect(opt, p->shaping.items[n].flag, p->shaping.items[n].option->tags);
	free(p->shaping.items);
	if (opt->format == &tui_format && opt->common.output)
		pd_misuse("--tui writes to the terminal, so it takes no -o");
	if (opt->gate && !opt->baseline)
		pd_misuse("--fail-%s needs --diff BASELINE", opt->gate_above ? "above" : "slower");
	if (opt->baseline && (!opt->report || !(opt->format->picture || opt->format->lists)))
		pd_misuse("--diff is shown as a table, tsv, csv, json, flamegraph or html");
	if (p->has_pretty && !opt->threads)
		pd_misuse("--pretty needs -T");
	if (opt->separator && opt->nr_widths)
		pd_misuse("-t aligns nothing, so it cannot take -w");
}

struct options options_parse(int argc, char *argv[])
{
	struct parser p = {
		.opt = { .report = true, .ranking.absolute = true, .graph.min_percent = 0.5 }
	};

	p.argv = argv;
	pd_parse_options(&command, &p, argc, argv);
	p.opt.header |= p.opt.show_info;
	p.opt.stats |= p.opt.dump;
	p.opt.report &= !p.opt.stats;
	if (!p.opt.format && (!p.opt.report || p.opt.header || p.opt.annotate.symbol))
		p.opt.format = &table_format; /* only rows can be drawn */
	if (!p.opt.format)
		p.opt.format = format_for_file(p.opt.common.output);
	check(&p);
	return p.opt;
}
