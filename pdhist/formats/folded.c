/*
 * Folded stacks: "root;...;leaf COUNT" on each line.  Nothing says whether a count is of samples,
 * nanoseconds or bytes, so it is the period of an event "folded", whose samples are unknown.
 */
#include <errno.h>
#include <stdlib.h>

#include "pdhist/formats/formats.h"

static const char digits[] = "0123456789";

/* Cut the count off the line, and give it; or NULL.  flamegraph.pl allows it a fraction. */
static char *take_count(char *line)
{
	char *count = line + strlen(line);

	while (count > line && count[-1] != ' ' && count[-1] != '\t')
		count--;

	char *end = count + strspn(count, digits);

	if (count == line || end == count ||
	    (*end && (*end != '.' || end[1 + strspn(end + 1, digits)])))
		return NULL;
	for (end = count; end > line && (end[-1] == ' ' || end[-1] == '\t');)
		*--end = '\0';
	return count;
}

static bool knows_line(char *line)
{
	return take_count(line);
}

/*
 * The flame graph tools mark the kernel's frames by "_[k]", inlined ones by "_[i]", and JIT code.
 */
static struct named_frame frame_of(struct profile *p, char *name, size_t size)
{
	struct named_frame frame = { .symbol = name };

	if (size > 4 && name[size - 1] == ']' && memcmp(name + size - 4, "_[", 2) == 0 &&
	    strchr("kij", name[size - 2])) {
		frame.object =
		    name[size - 2] == 'k' ? profile_object(p, "[kernel.kallsyms]", NULL) : 0;
		frame.is_inlined = name[size - 2] == 'i';
		size -= 4;
	}
	name[size] = '\0';
	if (*name == '[' && strcmp(name, "[unknown]") == 0)
		frame.symbol = NULL;
	return frame;
}

static void add_stack(struct profile *p, char *stack, struct pd_row row)
{
	for (;;) {
		char *end = strchrnul(stack, ';');
		bool is_leaf = !*end;
		struct named_frame frame = frame_of(p, stack, (size_t)(end - stack));

		row.stack = profile_call(p, row.stack, &frame);
		if (is_leaf) {
			frame.is_inlined = false; /* nothing says what it was inlined into */
			profile_add(p, row, &frame);
			return;
		}
		stack = end + 1;
	}
}

static bool ends_in_number(const char *stack)
{
	const char *blank = strrchr(stack, ' ');

	return blank && !blank[1 + strspn(blank + 1, digits)];
}

static void read_folded(struct byte_stream *s, struct profile *p)
{
	struct pd_row row = { .event = profile_event(p, "folded", NULL) };
	bool has_rounded = false, has_two_counts = true;

	for (char *line, *count, *fraction; (line = byte_stream_line(s));) {
		if (!*line || format_is_comment(line))
			continue;
		if (!(count = take_count(line))) {
			byte_stream_refuse_line(s, "expected a stack, a blank and a count");
			continue;
		}
		errno = 0;
		row.period = strtoull(count, &fraction, 10);
		if (errno || row.period > INT64_MAX) {
			byte_stream_refuse_line(s, "its count is too large");
			continue;
		}
		if (*fraction) {
			row.period += fraction[1] >= '5';
			has_rounded |= fraction[1 + strspn(fraction + 1, "0")] != '\0';
		}
		has_two_counts = has_two_counts && ends_in_number(line);
		if (row.period)
			add_stack(p, line + strspn(line, " \t"), row);
	}
	if (has_two_counts && p->hist.events.items[row.event].all.period)
		pd_warn("%s: each line ends in two numbers, and the first is taken as part of a "
			"name; to compare two profiles, count each and use pdprint --diff",
			s->in->name);
	if (has_rounded)
		pd_warn("%s: counts are rounded to whole numbers; use a smaller unit to keep their "
			"fractions",
			s->in->name);
}

const struct format folded_format = { .knows_line = knows_line, .read = read_folded };
