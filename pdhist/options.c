#include "pdhist/options.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"

enum {
	OPTION_KALLSYMS = PD_OPTION_FIRST,
	OPTION_NO_DEMANGLE,
	OPTION_SYMFS,
	OPTION_BUILDID_DIR,
	OPTION_NO_STACKS,
	OPTION_CHILDREN,
	OPTION_NO_CHILDREN,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_MAX_STACK,
};

static const char usage[] =
    "usage: pdhist [-s KEYS] [-i FILE] [-o FILE] [OPTION...]\n"
    "Count a recording's samples in named rows, for pdprint to show.\n\n"
    "  -s, --sort KEYS      what tells rows apart (default: comm,dso,symbol)\n"
    "  -g, --call-graph     insist on stacks (they are kept whenever recorded)\n"
    "      --no-stacks      drop them\n"
    "      --children       add to each row what its callees cost\n"
    "      --max-stack N    keep the N innermost frames\n"
    "      --inline         add inlined functions to the stacks\n"
    "  -k, --vmlinux FILE   the recorded kernel\n"
    "  -m, --modules        read the modules' symbols from their files\n"
    "      --symfs DIR      look for files under DIR\n"
    "      --buildid-dir DIR  perf's cache of binaries (default: ~/.debug)\n"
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
	{ "vmlinux", required_argument, NULL, 'k' },
	{ "modules", no_argument, NULL, 'm' },
	{ "symfs", required_argument, NULL, OPTION_SYMFS },
	{ "buildid-dir", required_argument, NULL, OPTION_BUILDID_DIR },
	{ "call-graph", no_argument, NULL, 'g' },
	{ "no-stacks", no_argument, NULL, OPTION_NO_STACKS },
	{ "children", no_argument, NULL, OPTION_CHILDREN },
	{ "no-children", no_argument, NULL, OPTION_NO_CHILDREN },
	{ "inline", no_argument, NULL, OPTION_INLINE },
	{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
	{ "max-stack", required_argument, NULL, OPTION_MAX_STACK },
	{ 0 },
};

/* A mistyped path should not have to wait for the first sample that needs it. */
static const char *existing(const char *flag, const char *path, bool folder)
{
	struct stat st;

	if (stat(path, &st) != 0)
		pd_fail_errno("%s %s", flag, path);
	if (S_ISDIR(st.st_mode) != folder)
		pd_fail("%s %s: expected a %s", flag, path, folder ? "folder" : "file");
	return path;
}

static bool take_symbol_option(struct symbol_options *opt, int option)
{
	switch (option) {
	case 'k':
		opt->vmlinux = existing("-k", optarg, false);
		break;
	case 'm':
		opt->modules = true;
		break;
	case OPTION_KALLSYMS:
		opt->kallsyms = existing("--kallsyms", optarg, false);
		break;
	case OPTION_SYMFS:
		opt->symfs = existing("--symfs", optarg, true);
		break;
	case OPTION_BUILDID_DIR:
		free(opt->cache);
		opt->cache = pd_strdup(existing("--buildid-dir", optarg, true));
		break;
	case OPTION_NO_DEMANGLE:
		opt->no_demangle = true;
		break;
	default:
		return false;
	}
	return true;
}

static bool take_stack_option(struct options *opt, int option)
{
	if (option == 'g' || option == OPTION_NO_STACKS)
		opt->stacks = option == 'g' ? CHOICE_YES : CHOICE_NO;
	else if (option == OPTION_CHILDREN || option == OPTION_NO_CHILDREN)
		opt->children = option == OPTION_CHILDREN ? CHOICE_YES : CHOICE_NO;
	else if (option == OPTION_INLINE || option == OPTION_NO_INLINE)
		opt->inlines = option == OPTION_INLINE;
	else if (option == OPTION_MAX_STACK)
		opt->max_stack = pd_parse_number("--max-stack", optarg, 1, UINT32_MAX);
	else
		return false;
	return true;
}

static void complete(struct options *opt)
{
	const char *cache = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	if (opt->stacks == CHOICE_NO && (opt->children == CHOICE_YES || opt->inlines))
		pd_misuse("%s needs the stacks that --no-stacks drops",
			  opt->inlines ? "--inline" : "--children");
	if (!opt->symbols.cache)
		opt->symbols.cache =
		    cache ? pd_strdup(cache) : pd_format("%s/.debug", home ? home : ".");
	if (!opt->inputs.count)
		*PD_PUSH(opt->inputs) = NULL;
}

void options_parse(struct options *opt, int argc, char *argv[])
{
	static const char letters[] = PD_SHORT_OPTIONS PD_SHORT_INPUT PD_SHORT_COMPRESS "gk:ms:";

	*opt = (struct options){ .symbols.symfs = "", .max_stack = STACK_DEPTH_MAX };
	for (int c; (c = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
		if (c == 'i')
			*PD_PUSH(opt->inputs) = optarg;
		else if (c == 's')
			opt->keys = keys_parse(optarg);
		else if (!take_symbol_option(&opt->symbols, c) && !take_stack_option(opt, c))
			pd_option(&opt->common, c, argv, usage);
	}
	pd_no_operands(argc, argv);
	complete(opt);
}

void options_free(struct options *opt)
{
	free(opt->inputs.items);
	free(opt->symbols.cache);
}
