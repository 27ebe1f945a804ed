/* Finding how much a snapshot, from perf record -S, repeats of the one before. */
#include <stdlib.h>
#include <sys/param.h>

#include "pdauxdecode/pt/pt.h"

static const char psb[] = "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82";

enum { PSB_SIZE = sizeof(psb) - 1 };

/* How much of pattern is matched after one more byte.  borders is the failure function. */
static size_t advance(const unsigned char *pattern, const size_t *borders, size_t matched,
		      unsigned char byte)
{
	while (matched && pattern[matched] != byte)
		matched = borders[matched - 1];
	return matched + (pattern[matched] == byte);
}

/*
 * The longest end of text that begins pattern; both have that size.  A loop's trace repeats itself,
 * so this is Knuth, Morris and Pratt's search, which is linear even then.
 */
static size_t longest_overlap(const unsigned char *text, const unsigned char *pattern, size_t size)
{
	size_t *borders = pd_alloc(size, sizeof(*borders)), matched = 0;

	for (size_t n = 1; n < size; n++)
		borders[n] = advance(pattern, borders, borders[n - 1], pattern[n]);
	for (size_t n = 0; n < size; n++)
		matched = advance(pattern, borders, matched, text[n]);
	free(borders);
	return matched;
}

size_t snapshot_overlap(struct pd_cursor earlier, struct pd_cursor later)
{
	const unsigned char *sync = memmem(later.pos, pd_left(&later), psb, PSB_SIZE);

	if (!sync || pd_left(&earlier) <= PSB_SIZE)
		return 0;

	size_t size = MIN(pd_left(&earlier), (size_t)(later.end - sync));
	size_t matched = longest_overlap(earlier.end - size, sync, size);

	return matched > PSB_SIZE ? (size_t)(sync - later.pos) + matched : 0;
}
