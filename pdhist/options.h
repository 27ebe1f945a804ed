/* The command line. */
#pragma once

#include "common/cli/options.h"
#include "pdhist/locate/locate.h"
#include "pdhist/query/keys.h"
#include "pdhist/query/row_filter.h"

enum choice { CHOICE_AUTO, CHOICE_NO, CHOICE_YES };

struct options {
	struct pd_options common;
	struct pd_texts inputs; /* at least one; NULL is the default input */
	struct keys keys;	/* none unless --sort gave them */
	struct filter filter;
	struct symbol_options symbols;
	enum choice stacks, children, branches, latency, inlines;
	bool detail, maps, tasks, wall, switches, mem_mode, wakers;
	const char *rotate; /* a pattern, or NULL */
	const char *weight; /* a field's name, or NULL */
	uint64_t max_stack;
	uint32_t series;   /* PD_HIST_SAMPLES, PD_HIST_INTERVAL or 0 */
	uint64_t interval; /* in nanoseconds */
};

/* Exits 2 on misuse. */
void options_parse(struct options *opt, int argc, char *argv[]);
void options_free(struct options *opt);

/* The keys that were asked for, or else `usual`, with those that options imply. */
struct keys options_shown_keys(const struct options *opt, const struct keys *usual);

struct keys options_usual_keys(const struct options *opt); /* for samples, with no --sort */

/* An option that was given and needs what only a recording's samples have, or NULL. */
const char *options_recording_flag(const struct options *opt);

/* An option that was given and needs calls or waits, or NULL. */
const char *options_duration_flag(const struct options *opt);
