#include "common/cli/suggest.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/memory.h"

enum { LENGTH_MAX = 128 };

/* The edits that turn a, of at most LENGTH_MAX bytes, into b, ignoring case. */
static size_t edit_distance(const char *a, size_t length, const char *b)
{
	size_t row[LENGTH_MAX + 1];

	for (size_t n = 0; n <= length; n++)
		row[n] = n;
	for (; *b; b++) {
		size_t diagonal = row[0]++;

		for (size_t n = 1; n <= length; n++) {
			size_t replaced = diagonal + (tolower((unsigned char)a[n - 1]) !=
						      tolower((unsigned char)*b));

			diagonal = row[n];
			row[n] = MIN(replaced, MIN(row[n], row[n - 1]) + 1);
		}
	}
	return row[length];
}

void pd_suggestions_offer(struct pd_suggestions *s, const char *name)
{
	size_t length = strlen(s->typed), other = strlen(name), allowed = length / 4 + 2;
	size_t distance = allowed + 1;

	if (length <= LENGTH_MAX && other <= length + allowed)
		distance = edit_distance(s->typed, length, name);
	if (distance > allowed || distance >= length) {
		if (!strcasestr(name, s->typed))
			return;
		distance = allowed + other; /* a longer name that holds it ranks after the slips */
	}
	for (size_t n = 0; n < PD_SUGGESTIONS; n++) {
		if (s->names[n] && strcmp(s->names[n], name) == 0)
			return;
		if (s->names[n] && s->distances[n] <= distance)
			continue;
		free(s->names[PD_SUGGESTIONS - 1]);
		for (size_t k = PD_SUGGESTIONS - 1; k > n; k--) {
			s->names[k] = s->names[k - 1];
			s->distances[k] = s->distances[k - 1];
		}
		s->names[n] = pd_strdup(name);
		s->distances[n] = distance;
		return;
	}
}

char *pd_suggestions_finish(struct pd_suggestions *s)
{
	char **names = s->names;
	char *text = names[2]
			 ? pd_format("; did you mean %s, %s or %s?", names[0], names[1], names[2])
		     : names[1] ? pd_format("; did you mean %s or %s?", names[0], names[1])
		     : names[0] ? pd_format("; did you mean %s?", names[0])
				: pd_strdup("");

	for (size_t n = 0; n < PD_SUGGESTIONS; n++)
		free(names[n]);
	return text;
}
