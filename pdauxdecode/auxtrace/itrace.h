/* --itrace: which samples to make of a trace, as perf spells it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { ITRACE_DEPTH_MAX = 1024 };

enum period_unit { UNIT_NONE, UNIT_INSTRUCTIONS, UNIT_TICKS, UNIT_NANOSECONDS };

struct itrace {		  /* zero it to begin */
	const char *text; /* NULL without the option */
	char letters[16]; /* each letter that was given, once */
	uint64_t period;  /* of i, unless its unit is UNIT_NONE */
	enum period_unit unit;
	uint32_t callers, branches; /* the depths of g and l; 0 without them */
};

void itrace_parse(struct itrace *itrace, const char *text); /* exits 2 if it is malformed */
bool itrace_has(const struct itrace *itrace, char letter);

/* Exit 2 if it has a letter that this kind of trace does not take. */
void itrace_check(const struct itrace *itrace, const char *trace_name, const char *letters);
