/* A stage's command line.  One table parses its options and prints them as --help. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The options that every stage has.  This is the first member of a stage's `struct options`. */
struct pd_options {
	const char *input;  /* -i; NULL for the default */
	const char *output; /* -o; NULL for standard output */
	int level;	    /* -z; 0 for no compression */
	bool force;	    /* -f */
};

struct pd_texts { /* the arguments of an option that may be repeated */
	const char **items;
	size_t count, capacity;
};

/* An option as the user has given it. */
struct pd_parsed_option {
	const struct pd_option *option;
	const char *flag; /* its first spelling, for messages; it is never freed */
	char *text;	  /* its argument, or NULL */
	void *options;	  /* the stage's */
	void *member;	  /* within those, at the option's offset */
};

struct pd_option {
	/* Such as "-s, --sort KEYS" or "--syscalls[=LIST]".  If it is NULL, `help` is a heading. */
	const char *syntax, *help;
	void (*take)(const struct pd_parsed_option *given);
	size_t offset;
	uint64_t min, max; /* for `take` */
	unsigned tags;	   /* for the stage's own use */
};

/* What may follow an option's help.  Each but the last stores in a member of `struct options`. */
#define PD_INTO(member, function) .take = (function), .offset = offsetof(struct options, member)
#define PD_FLAG(member) PD_INTO(member, pd_take_flag)				 /* a bool */
#define PD_CHOICE(member, value) PD_INTO(member, pd_take_choice), .min = (value) /* an enum */
#define PD_TEXT(member) PD_INTO(member, pd_take_text)
#define PD_LIST(member) PD_INTO(member, pd_take_list) /* a struct pd_texts */
#define PD_NUMBER(member, low, high) PD_INTO(member, pd_take_number), .min = (low), .max = (high)
#define PD_SIZE(member, low) PD_INTO(member, pd_take_size), .min = (low)
#define PD_DURATION(member, unit) PD_INTO(member, pd_take_duration), .min = (unit)
#define PD_CALL(function) .take = (function)

/* The last three store a uint64_t, and exit 2 if the argument is malformed or out of range. */
void pd_take_flag(const struct pd_parsed_option *given);
void pd_take_choice(const struct pd_parsed_option *given);
void pd_take_text(const struct pd_parsed_option *given);
void pd_take_list(const struct pd_parsed_option *given);
void pd_take_number(const struct pd_parsed_option *given);
void pd_take_size(const struct pd_parsed_option *given);
void pd_take_duration(const struct pd_parsed_option *given);

enum pd_command_flag {
	PD_READS = 1 << 0,	   /* it has the usual -i */
	PD_WRITES_STREAM = 1 << 1, /* it has the usual -o and -z */
	PD_RUNS_COMMAND =
	    1 << 2, /* its first operand ends the options; else operands are refused */
};

struct pd_command {
	const char *usage; /* the lines of --help before the options */
	const struct pd_option *options;
	size_t count;
	unsigned flags;

	/* Each of these may be NULL.  The last two are to exit, if they have a better message. */
	void (*note)(
	    const struct pd_parsed_option *given); /* is called after each option is taken */
	void (*refuse_flag)(const char *flag);
	void (*refuse_operand)(const void *options, const char *word);
};

/*
 * Fill in the stage's options, and give the operands, which end in NULL.  Adds -f, -q, -v, --help
 * and --version to the table.  Exits 0 after the last two, and 2 on misuse.
 */
char **pd_parse_options(const struct pd_command *command, void *options, int argc, char *argv[]);

bool pd_flag_is_among(const char *flag, const char *flags); /* which have spaces between them */

/* These parse the argument of flag, and exit 2 if it is malformed or out of range. */
uint64_t pd_parse_number(const char *flag, const char *text, uint64_t min, uint64_t max);
uint64_t pd_parse_size(const char *flag, const char *text, uint64_t min); /* 64K, 256M, 1G */

/* Such as 2s, 1.5m or 100ms, in nanoseconds; a bare number counts in units of `unit` of those. */
uint64_t pd_parse_duration(const char *flag, const char *text, uint64_t unit);
