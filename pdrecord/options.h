/* The command line. */
#ifndef PDRECORD_OPTIONS_H
#define PDRECORD_OPTIONS_H

#include "common/memory.h"
#include "common/options.h"
#include "pdrecord/stacks.h"

#define FREQUENCY_MAX UINT64_MAX /* -F max */

/* The strings are lent by argv. */
struct options {
	struct pd_options common;
	PD_ARRAY(const char *) events; /* the argument of each -e */
	PD_ARRAY(const char *) pids;   /* and of each -p */
	const char *cpus;	       /* -C, or NULL */
	uint64_t frequency, period;    /* at most one is not 0 */
	size_t ring_pages;	       /* a power of two; 0 for the default */
	bool cpu_wide;		       /* sample whatever runs, rather than certain tasks */
	struct call_graph call_graph;
	bool sample_cpu, use_clock;
	int clock;
	char **command; /* NULL if there is none */
	char **argv;
};

struct options options_parse(int argc, char *argv[]); /* exits 2 on misuse */
void options_free(struct options *opt);

#endif
