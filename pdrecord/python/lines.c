/* The three forms of a code object's table of lines. */
#include "pdrecord/python/python.h"

enum { NO_LINE = 0x80 };
enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LOCATION = 15 };

static uint32_t signed_step(unsigned char byte)
{
	return (byte ^ 0x80u) - 0x80u;
}

/* Pairs of steps, in bytes and in lines, to where each line begins. */
static uint32_t by_starts(struct pd_cursor t, uint32_t line, uint64_t offset)
{
	for (uint64_t at = 0; t.end - t.pos >= 2 && (at += t.pos[0]) <= offset; t.pos += 2)
		line += signed_step(t.pos[1]);
	return line;
}

/* Pairs of a range's length and the step to its line. */
static uint32_t by_ranges(struct pd_cursor t, uint32_t line, uint64_t offset)
{
	for (uint64_t end = 0; t.end - t.pos >= 2; t.pos += 2) {
		bool has_line = t.pos[1] != NO_LINE;

		line += has_line ? signed_step(t.pos[1]) : 0;
		end += t.pos[0];
		if (offset < end)
			return has_line ? line : 0;
	}
	return 0;
}

/* Six bits a byte, the lowest first, and the sign in the lowest of all. */
static uint32_t step_at(struct pd_cursor t)
{
	uint32_t value = 0;

	for (unsigned shift = 0; t.pos < t.end && shift < 32; shift += 6) {
		value |= (*t.pos & 63u) << shift;
		if (!(*t.pos++ & 64))
			break;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has its top bit set.  It holds the form, and a length in words. */
static uint32_t by_locations(struct pd_cursor t, uint32_t line, uint64_t offset)
{
	for (uint64_t end = 0; t.pos < t.end;) {
		unsigned first = *t.pos++, form = first >> 3 & 15;

		if (first < 128)
			continue;
		if (form == NO_COLUMNS || form == LONG_FORM)
			line += step_at(t);
		else if (form > ONE_LINE && form < NO_COLUMNS)
			line += form - ONE_LINE;
		end += 2 * (uint64_t)((first & 7) + 1);
		if (offset < end)
			return form == NO_LOCATION ? 0 : line;
	}
	return 0;
}

uint32_t py_line_at(unsigned minor, struct pd_cursor table, uint32_t first_line, uint64_t offset)
{
	return minor == 9    ? by_starts(table, first_line, offset)
	       : minor == 10 ? by_ranges(table, first_line, offset)
			     : by_locations(table, first_line, offset);
}
