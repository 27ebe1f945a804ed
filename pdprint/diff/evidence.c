#include "pdprint/diff/evidence.h"

#include <inttypes.h>

#include "pdprint/output/text.h"

/* The tests take counts to be normally distributed, which holds only from some dozens on. */
enum { SAMPLES_MIN = 30, LOST_PERCENT_MAX = 1 };

static const char *const side_names[] = { [BEFORE] = "the baseline", [AFTER] = "the input" };

/* Lost samples come in bursts, so they may all have been one function's. */
bool evidence_is_whole(const char *flag, const struct runs *runs, enum side side)
{
	for (size_t n = 0; n < runs->each.count; n++) {
		const struct run *run = &runs->each.items[n];
		uint64_t samples = run->samples + run->lost;

		if (run->incomplete)
			pd_error("%s cannot judge: %s is incomplete", flag, side_names[side]);
		else if (percent_of(run->lost, samples) > LOST_PERCENT_MAX)
			pd_error("%s cannot judge: %s lost %" PRIu64 " of %" PRIu64
				 " samples; record again with a larger -m or a lower -F",
				 flag, side_names[side], run->lost, samples);
		else
			continue;
		return false;
	}
	return true;
}

bool evidence_is_enough(const char *flag, const uint64_t samples[2], const char *event)
{
	enum side side = samples[BEFORE] < samples[AFTER] ? BEFORE : AFTER;

	if (samples[side] >= SAMPLES_MIN)
		return true;
	pd_error("%s cannot judge: %s has too few samples of %s (%" PRIu64
		 ", and it takes %d); record for longer",
		 flag, side_names[side], event, samples[side], SAMPLES_MIN);
	return false;
}

/* A message is escaped as a whole, so here only the tabs between the keys need keeping apart. */
void put_unescaped(struct pd_buffer *out, const char *text)
{
	for (; *text; text++)
		put_char(out, (char)(*text == '\t' ? ' ' : *text));
}
