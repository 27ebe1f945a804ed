#include "common/cli/options.h"

#include <getopt.h>
#include <stdio.h>

#include "common/base/message.h"

enum { LEVEL_MAX = 22 }; /* zstd's */
enum { HELP_COLUMN = 27, HELP_WIDTH = 96, SPELLINGS_MAX = 256, FLAG_MAX = 32 };

/* getopt_long(3) gives a letter as itself, and a long option as this plus its spelling's place. */
enum { FIRST_LONG = 256 };

/* A stage's table, with the usual options added, in the form that getopt_long(3) takes. */
struct parser {
	const struct pd_command *command;
	PD_ARRAY(const struct pd_option *) rows;
	struct spelling {
		const struct pd_option *option;
		char flag[FLAG_MAX];
	} spellings[SPELLINGS_MAX];
	size_t count;
	struct option long_options[SPELLINGS_MAX + 1];
	char letters[3 * SPELLINGS_MAX];
};

static void take_input(const struct pd_parsed_option *given)
{
	struct pd_options *opt = given->options;

	if (opt->input)
		pd_misuse("-i: only pdhist takes several inputs");
	opt->input = given->text;
}

static void take_level(const struct pd_parsed_option *given)
{
	struct pd_options *opt = given->options;

	opt->level = given->text ? (int)pd_parse_number("-z", given->text, 1, LEVEL_MAX) : 1;
}

static void take_verbosity(const struct pd_parsed_option *given)
{
	pd_verbosity(given->flag[1] == 'v' ? 1 : -1);
}

static _Noreturn void finish_printing(void)
{
	if (fflush(stdout) != 0)
		pd_fail_errno("stdout");
	exit(EXIT_SUCCESS);
}

static void print_version(const struct pd_parsed_option *given)
{
	(void)given;
	printf("%s (pd) %s\n", getprogname(), PD_VERSION);
	finish_printing();
}

/* Each is added to a stage that has the flags in its tags.  Only --help has no function. */
static const struct pd_option usual[] = {
	{ .help = "Every stage:" },
	{ "-i, --input FILE", "read FILE, not standard input", take_input, .tags = PD_READS },
	{ "-o, --output FILE", "write a perf.data file, not a stream", pd_take_text,
	  offsetof(struct pd_options, output), .tags = PD_WRITES_STREAM },
	{ "-z[LEVEL], --compression-level[=LEVEL]", "compress the output with zstd", take_level,
	  .tags = PD_WRITES_STREAM },
	{ "-f, --force", "let an input file belong to another user", pd_take_flag,
	  .offset = offsetof(struct pd_options, force) },
	{ "-q, --quiet", "print errors only", PD_CALL(take_verbosity) },
	{ "-v, --verbose", "say more about the work", PD_CALL(take_verbosity) },
	{ "-h, --help", .help = "print this summary; the manual has the rest" },
	{ "--version", "print the version", PD_CALL(print_version) },
};

static void print_option(const struct pd_option *option)
{
	int column = printf("%*s%s", option->syntax[1] == '-' ? 6 : 2, "", option->syntax);

	for (const char *word = option->help; *word; word += strspn(word, " ")) {
		int length = (int)strcspn(word, " ");
		int limit = word == option->help ? HELP_COLUMN - 2 : HELP_WIDTH - length - 1;

		if (column > limit)
			column = putchar('\n') == EOF;
		column += printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "",
				 length, word);
		word += length;
	}
	putchar('\n');
}

static _Noreturn void print_help(const struct parser *p)
{
	puts(p->command->usage);
	for (size_t n = 0; n < p->rows.count; n++) {
		if (p->rows.items[n]->syntax)
			print_option(p->rows.items[n]);
		else
			puts(p->rows.items[n]->help);
	}
	finish_printing();
}

/* The spellings stand before the name of the argument, which follows a space or a bracket. */
static void add_row(struct parser *p, const struct pd_option *option)
{
	static const char *const colons[] = { "", ":", "::" };
	const char *first = option->syntax, *last = first;
	struct option *next = p->long_options;

	*PD_PUSH(p->rows) = option;
	for (const char *comma; last && (comma = strstr(last, ", -"));)
		last = comma + 2;
	while (next->name)
		next++;
	for (const char *at = first; last && at <= last; at += strcspn(at, " ") + 1) {
		char after = last[strcspn(last, " [")];
		int argument = !after	      ? no_argument
			       : after == ' ' ? required_argument
					      : optional_argument;
		struct spelling *s = &p->spellings[p->count++];

		s->option = option;
		snprintf(s->flag, sizeof(s->flag), "%.*s", (int)strcspn(at, ", ["), at);
		if (s->flag[1] == '-') {
			*next++ = (struct option){ s->flag + 2, argument, NULL,
						   FIRST_LONG + (int)(s - p->spellings) };
		} else {
			strlcat(p->letters, s->flag + 1, sizeof(p->letters));
			strlcat(p->letters, colons[argument], sizeof(p->letters));
		}
	}
}

/* The first spelling of the option for which getopt_long(3) has given that code. */
static const struct spelling *spelling_of(const struct parser *p, int code)
{
	const struct spelling *s = p->spellings + (code < FIRST_LONG ? 0 : code - FIRST_LONG);

	while (code < FIRST_LONG && s->flag[1] != code)
		s++;
	while (s > p->spellings && s[-1].option == s->option)
		s--;
	return s;
}

bool pd_flag_is_among(const char *flag, const char *flags)
{
	for (size_t length; (length = strcspn(flags, " "));
	     flags += length + (flags[length] == ' '))
		if (strlen(flag) == length && memcmp(flags, flag, length) == 0)
			return true;
	return false;
}

static _Noreturn void refuse(const struct pd_command *command, bool lacks_argument, char *word)
{
	char letter[] = { '-', (char)optopt, 0 };
	char *flag = optopt && optopt < FIRST_LONG ? letter : word;

	if (!optopt)
		flag[strcspn(flag, "=")] = '\0';
	if (!lacks_argument && command->refuse_flag)
		command->refuse_flag(flag);
	pd_misuse(lacks_argument ? "%s needs an argument; see %s --help"
				 : "%s is not an option; see %s --help",
		  flag, getprogname());
}

char **pd_parse_options(const struct pd_command *command, void *options, int argc, char *argv[])
{
	static struct parser p; /* which holds the flags that are lent */

	p.command = command;
	strlcpy(p.letters, command->flags & PD_RUNS_COMMAND ? "+:" : ":", sizeof(p.letters));
	for (size_t n = 0; n < command->count; n++)
		add_row(&p, &command->options[n]);
	for (size_t n = 0; n < PD_COUNT(usual); n++)
		if (!(usual[n].tags & ~command->flags))
			add_row(&p, &usual[n]);
	for (int code; (code = getopt_long(argc, argv, p.letters, p.long_options, NULL)) != -1;) {
		if (code == '?' || code == ':')
			refuse(command, code == ':', argv[optind - 1]);

		const struct spelling *s = spelling_of(&p, code);
		struct pd_parsed_option given = { s->option, s->flag, optarg, options,
						  (char *)options + s->option->offset };

		if (!s->option->take)
			print_help(&p);
		s->option->take(&given);
		if (command->note && s->option >= command->options &&
		    s->option < command->options + command->count)
			command->note(&given);
	}
	if (optind < argc && command->refuse_operand)
		command->refuse_operand(options, argv[optind]);
	if (optind < argc && !(command->flags & PD_RUNS_COMMAND))
		pd_misuse("unexpected argument '%s'; to read a file, use -i", argv[optind]);
	return argv + optind;
}
