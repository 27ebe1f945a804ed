/* The command line. */
#pragma once

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/cli/options.h"
#include "pdrecord/syntax/call_graph.h"

#define FREQUENCY_MAX UINT64_MAX /* -F max */

struct filter_option {
	const char *text;
	size_t after; /* how many -e came before it */
};

/* The strings are lent by argv.  Times are in nanoseconds, and 0 if not given. */
struct options {
	struct pd_options common;
	bool list, dry_run, stat;
	uint64_t repeat; /* 0 if not given */

	struct pd_texts events; /* the argument of each -e */
	PD_ARRAY(struct filter_option) filters;
	bool group;
	struct pd_texts calls;
	struct pd_texts syscalls; /* NULL among them means all */

	struct pd_texts pids; /* the argument of each -p */
	struct pd_texts tids;
	const char *cpus, *user, *cgroups; /* or NULL */
	bool cpu_wide;			   /* sample whatever runs, rather than certain tasks */
	bool no_inherit, descendants;
	uint64_t delay; /* PD_NEVER to wait for --control */
	uint64_t duration, interval, last;
	const char *control; /* or NULL */

	uint64_t frequency, period; /* at most one is not 0 */
	struct call_graph call_graph;
	uint64_t branches; /* PERF_SAMPLE_BRANCH_* */
	bool sample_cpu, data, thread_counts, switch_events, use_clock, cmdlines;
	bool off_cpu, wakers;
	unsigned runtimes; /* the set of those whose frames are read */
	int clock;

	size_t ring_pages, aux_pages; /* powers of two; 0 for the default */
	uint64_t queue_bytes;
	const char *sample_flag; /* the last given that means something only for samples, or NULL */

	char **command; /* NULL if there is none */
	char **argv;
};

struct options options_parse(int argc, char *argv[]); /* exits 2 on misuse */
void options_free(struct options *opt);
