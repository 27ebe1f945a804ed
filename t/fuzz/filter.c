/* The argument of pdrecord --filter.  What parses must also agree with its own negation. */
#include <assert.h>
#include <stdlib.h>

#include "pdrecord/filter/filter.h"
#include "t/fuzz/fuzz.h"

/* 0 or 1, or -1 if the text does not parse.  Frees it. */
static int verdict(char *text, const struct pd_sample *sample)
{
	struct scanner s = { .text = text, .at = text };
	struct filter filter = { 0 };
	bool ok = filter_parse(&s, &filter);
	int result = ok ? filter_keeps(&filter, sample) : -1;

	assert(ok == !s.problem);
	free(filter.steps.items);
	free(s.problem);
	free(text);
	return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pd_sample sample = { .ip = size, .period = 1000, .cpu = size % 2 == 1, .pid = -1 };
	int plain = verdict(pd_format("%.*s", (int)size, (const char *)data), &sample);
	int negated = verdict(pd_format("!(%.*s)", (int)size, (const char *)data), &sample);

	assert(plain < 0 || negated < 0 || plain != negated);
	return 0;
}
