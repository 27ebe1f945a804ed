/*
 * Which rows are kept.  Filters act on named rows, so a recording and its histogram give the same
 * answer; only --time and --min-period must see the samples.
 */
#pragma once

#include <regex.h>

#include "pdhist/query/name_filter.h"
#include "pdhist/query/range_filter.h"

enum stack_pattern { PATTERN_FOCUS, PATTERN_IGNORE, PATTERN_HIDE, STACK_PATTERNS };

/* The regular expression of --focus, --ignore or --hide. */
struct pattern {
	const char *flag;
	char *text; /* NULL if it was not given */
	regex_t regex;
	bool has_matched;
};

/* A flag of pdhist's own, never saved: inlined frames were added only for those three to see. */
enum { HIST_INLINES_FOR_FILTER = 1 << 30 };

struct filter { /* zero it to begin */
	struct pattern patterns[STACK_PATTERNS];
	bool has_seen_inlines; /* the patterns have been tried on inlined functions too */
	struct name_filter comms, dsos, symbols, symbol_parts, events;
	struct range_filter cpus, tgids, pids, times;
	uint64_t min_period; /* in nanoseconds, or 0 */
	bool hide_unresolved, exclude_other;
	const char *parent_text; /* -p, or NULL */
	regex_t parent;
	char *description; /* the options that leave samples out, as they were given; or NULL */
};

void pattern_add(struct pattern *p, const char *flag, const char *text); /* as an alternative */
const char *filter_stack_flag(const struct filter *f); /* the first of the three that was given */

void filter_describe(struct filter *f, const char *flag, const char *argument /* or NULL */);
void filter_prepare(struct filter *f); /* call it after parsing; exits 2 on a bad -p */
void filter_free(struct filter *f);
void filter_report(const struct filter *f); /* warn of each filter that matched nothing */

uint32_t filter_keys(const struct filter *f); /* the keys that the filters test, as KEY() bits */
uint32_t filter_single_keys(const struct filter *f); /* those that they limit to one value */

bool filter_passes_event(struct filter *f, const char *name);
bool filter_passes_frame(struct filter *f, const struct pd_hist *h, const struct pd_frame *frame);
bool filter_passes_thread(struct filter *f, const struct pd_hist *h, const struct pd_row *row);

/* As in perf, what fails here is left out of the totals too. */
bool filter_counts_row(struct filter *f, const struct pd_hist *h, const struct pd_row *row);
