/* The options that every stage has. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

struct pd_options {
	const char *input;  /* -i; NULL for the default */
	const char *output; /* -o; NULL for standard output */
	int level;	    /* -z; 0 for no compression */
	bool force;	    /* -f */
};

/* A stage numbers its own long-only options from PD_OPTION_FIRST. */
enum { PD_OPTION_VERSION = 256, PD_OPTION_FIRST };

/* For getopt_long(3).  PD_SHORT_OPTIONS goes first, after any '+'. */
#define PD_SHORT_OPTIONS ":fho:qv"
#define PD_SHORT_INPUT "i:"
#define PD_SHORT_COMPRESS "z::"
/* clang-format off */
#define PD_LONG_OPTIONS                                                                            \
	{ "force", no_argument, NULL, 'f' }, { "help", no_argument, NULL, 'h' },                   \
	{ "output", required_argument, NULL, 'o' }, { "quiet", no_argument, NULL, 'q' },           \
	{ "verbose", no_argument, NULL, 'v' }, { "version", no_argument, NULL, PD_OPTION_VERSION }
#define PD_LONG_INPUT { "input", required_argument, NULL, 'i' }
#define PD_LONG_COMPRESS { "compression-level", optional_argument, NULL, 'z' }
/* clang-format on */

/*
 * Take what getopt_long(3) returned and the stage's own switch did not know.  Exits 0 after
 * --help (which prints usage, then the lines for -f -h -q -v and --version) and --version, and 2
 * on an unknown option or a missing argument.
 */
void pd_option(struct pd_options *opt, int option, char *argv[], const char *usage);

/* Exit 2, suggesting -i, if arguments are left after the options. */
void pd_no_operands(int argc, char *argv[]);

/* These parse the argument of flag, and exit 2 if it is malformed or out of range. */
uint64_t pd_parse_number(const char *flag, const char *text, uint64_t min, uint64_t max);
uint64_t pd_parse_size(const char *flag, const char *text, uint64_t min); /* 64K, 256M, 1G */

/* Such as 2s, 1.5m or 100ms, in nanoseconds; a bare number counts in units of `unit` of those. */
uint64_t pd_parse_duration(const char *flag, const char *text, uint64_t unit);
