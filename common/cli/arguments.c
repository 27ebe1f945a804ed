/* The arguments of options: numbers, sizes and durations, and storing them. */
#include <ctype.h>
#include <inttypes.h>
#include <libutil.h>

#include "common/base/message.h"
#include "common/cli/options.h"

uint64_t pd_parse_number(const char *flag, const char *text, uint64_t min, uint64_t max)
{
	char *end;

	errno = 0;
	uint64_t value = strtoull(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || errno || value < min || value > max)
		pd_misuse("%s %s: expected a number from %" PRIu64 " to %" PRIu64, flag, text, min,
			  max);
	return value;
}

uint64_t pd_parse_size(const char *flag, const char *text, uint64_t min)
{
	const char *suffix = text + strspn(text, "0123456789");
	uint64_t value;

	if (suffix == text || strlen(suffix) > 1 || expand_number(text, &value) != 0 || value < min)
		pd_misuse("%s %s: expected a size such as 256M, of at least %" PRIu64 " bytes",
			  flag, text, min);
	return value;
}

uint64_t pd_parse_duration(const char *flag, const char *text, uint64_t unit)
{
	static const struct {
		const char *suffix;
		double nanoseconds;
	} units[] = { { "ns", 1 },  { "us", 1e3 }, { "ms", 1e6 },
		      { "s", 1e9 }, { "m", 60e9 }, { "h", 3600e9 } };
	char *end;
	double value = strtod(text, &end), scale = *end ? 0 : (double)unit;

	for (size_t n = 0; n < PD_COUNT(units); n++)
		if (strcmp(end, units[n].suffix) == 0)
			scale = units[n].nanoseconds;
	value = value * scale + 0.5;
	if (text + strspn(text, "0123456789.") != end || !(value >= 1 && value < 0x1p63))
		pd_misuse("%s %s: expected a time such as 2s or 100ms", flag, text);
	return (uint64_t)value;
}

void pd_take_flag(const struct pd_parsed_option *given)
{
	*(bool *)given->member = true;
}

void pd_take_choice(const struct pd_parsed_option *given)
{
	*(unsigned *)given->member = (unsigned)given->option->min;
}

void pd_take_text(const struct pd_parsed_option *given)
{
	*(const char **)given->member = given->text;
}

void pd_take_list(const struct pd_parsed_option *given)
{
	struct pd_texts *list = given->member;

	*PD_PUSH(*list) = given->text;
}

void pd_take_number(const struct pd_parsed_option *given)
{
	*(uint64_t *)given->member =
	    pd_parse_number(given->flag, given->text, given->option->min, given->option->max);
}

void pd_take_size(const struct pd_parsed_option *given)
{
	*(uint64_t *)given->member = pd_parse_size(given->flag, given->text, given->option->min);
}

void pd_take_duration(const struct pd_parsed_option *given)
{
	*(uint64_t *)given->member =
	    pd_parse_duration(given->flag, given->text, given->option->min);
}
