/* What the command line has asked for, and what an output format provides. */
#pragma once

#include "common/cli/options.h"
#include "pdprint/base/terminal.h"
#include "pdprint/model/ranking.h"

struct printer;

/* How tsv, csv or json spells a row of named fields. */
struct dialect {
	char separator;
	bool objects; /* each row names its own fields, so there is no header line */

	/* Make a field of the escaped text from start to the buffer's end.  May be NULL. */
	void (*quote)(struct pd_buffer *b, size_t start);

	/* Append a sample's stack: a list where there are objects, and otherwise text. */
	void (*stack)(struct pd_buffer *b, struct ranking *ranking, const struct pd_row *row);
};

/* An output format.  A new one must be listed in pdprint/options.c. */
struct format {
	const char *name;
	const char *suffixes[4]; /* a name for -o that ends in one of these chooses it */
	bool single;		 /* it holds one histogram, and so no series */
	bool for_people;	 /* it may get better from one release to the next */
	bool picture;		 /* it draws the baseline of --diff too */
	bool binary, takes_detail;
	void (*histogram)(struct printer *p, const struct pd_hist *h);

	/*
	 * It can also list samples, counters, headers and comparisons, and then has the two fields
	 * below.
	 */
	bool lists;
	escape_fn *escape;
	const struct dialect *dialect; /* NULL for aligned text */
};

enum { WIDTHS_MAX = 64 };

struct graph_options {
	enum { GRAPH_TREE, GRAPH_FRACTAL, GRAPH_FLAT, GRAPH_FOLDED, GRAPH_NONE } type;
	enum { ORDER_DEFAULT, ORDER_CALLER, ORDER_CALLEE } order;
	enum { VALUE_PERCENT, VALUE_PERIOD, VALUE_COUNT } value;
	double min_percent;
	uint64_t limit; /* of the branches at a fork, or of chains; 0 for none */
	bool asked;	/* with -g or -G, rather than shown because there are stacks */
};

struct annotate_options {
	const char *symbol;
	const char *objdump, *style; /* NULL for the default */
	const char *cache;	     /* likewise */
	bool source, raw;	     /* add source lines; show each instruction's bytes */
};

struct options {
	struct pd_options common;
	const struct format *format;
	bool header;	/* show each recording's header */
	bool show_info; /* all of it */
	bool report;	/* show histograms or samples */
	bool dump;	/* show each record */
	bool stats;
	bool threads, raw_threads; /* show each thread's counts; a line for each */

	struct ranking_options ranking;
	struct graph_options graph;
	struct annotate_options annotate;
	const char *table_flag; /* a given flag that needs rows to be added up, or NULL */

	bool show_samples, show_period, nanoseconds, distribution;
	const char *separator;	     /* NULL to align the columns */
	uint16_t widths[WIDTHS_MAX]; /* 0 for as wide as it needs */
	size_t nr_widths;
	enum colour_choice colour;
	bool no_pager, inverted;
	bool name_unknown, short_names, merge_threads;
	bool instructions; /* in the page */

	const char *baseline;		    /* --diff */
	bool gate, gate_above, gate_slower; /* gate is true if either of the others is */
	double fail_above;		    /* points */
	double fail_slower;		    /* percent */
};

struct options options_parse(int argc, char *argv[]); /* exits 2 on misuse */
