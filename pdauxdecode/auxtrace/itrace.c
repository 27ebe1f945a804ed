#include "pdauxdecode/auxtrace/itrace.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/message.h"

enum { CALLERS_DEFAULT = 16, BRANCHES_DEFAULT = 64 }; /* as in perf */

static const char all_letters[] = "ibcreglfmtaMd";

static uint64_t take_number(const struct itrace *itrace, const char **at, uint64_t most)
{
	char *end;

	errno = 0;

	uint64_t number = strtoull(*at, &end, 10);

	if (errno || number > most)
		pd_misuse("--itrace=%s: %.*s is too large; the most is %llu", itrace->text,
			  (int)(end - *at), *at, (unsigned long long)most);
	*at = end;
	return number;
}

static void take_period(struct itrace *itrace, const char **at)
{
	static const struct {
		const char *suffix;
		enum period_unit unit;
		uint64_t scale;
	} units[] = { { "i", UNIT_INSTRUCTIONS, 1 },	   { "t", UNIT_TICKS, 1 },
		      { "ms", UNIT_NANOSECONDS, 1000000 }, { "us", UNIT_NANOSECONDS, 1000 },
		      { "ns", UNIT_NANOSECONDS, 1 },	   { "", UNIT_INSTRUCTIONS, 1 } };
	uint64_t number = take_number(itrace, at, UINT64_MAX / 1000000);
	size_t n = 0;

	while (n + 1 < PD_COUNT(units) &&
	       strncmp(*at, units[n].suffix, strlen(units[n].suffix)) != 0)
		n++;
	*at += strlen(units[n].suffix);
	itrace->unit = number ? units[n].unit : UNIT_INSTRUCTIONS; /* 0 is every instruction */
	itrace->period = number ? number * units[n].scale : 1;
}

static uint32_t take_depth(const struct itrace *itrace, const char **at, uint32_t fallback)
{
	uint64_t depth =
	    isdigit((unsigned char)**at) ? take_number(itrace, at, ITRACE_DEPTH_MAX) : 0;

	return depth ? (uint32_t)depth : fallback;
}

void itrace_parse(struct itrace *itrace, const char *text)
{
	itrace->text = text;
	for (const char *at = text; *at;) {
		char letter = *at++;

		if (!strchr(all_letters, letter))
			pd_misuse("--itrace=%s: '%c' means nothing here; the letters are %s", text,
				  letter, all_letters);
		if (!itrace_has(itrace, letter))
			itrace->letters[strlen(itrace->letters)] = letter;
		if (letter == 'i' && isdigit((unsigned char)*at))
			take_period(itrace, &at);
		else if (letter == 'g')
			itrace->callers = take_depth(itrace, &at, CALLERS_DEFAULT);
		else if (letter == 'l')
			itrace->branches = take_depth(itrace, &at, BRANCHES_DEFAULT);
	}
}

bool itrace_has(const struct itrace *itrace, char letter)
{
	return strchr(itrace->letters, letter) != NULL;
}

void itrace_check(const struct itrace *itrace, const char *trace_name, const char *letters)
{
	char wrong = itrace->letters[strspn(itrace->letters, letters)];

	if (wrong)
		pd_misuse("--itrace=%s: '%c' means nothing for %s data, which takes only %s",
			  itrace->text, wrong, trace_name, letters);
}
