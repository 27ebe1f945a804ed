#include "pdprint/diff/gate.h"

#include <inttypes.h>
#include <stdlib.h>

#include "pdprint/diff/comparison.h"

/* The test of two proportions holds only with some dozens of trials, and a handful of hits. */
enum { SAMPLES_MIN = 30, HITS_MIN = 5, LOST_PERCENT_MAX = 1, REGRESSIONS_SHOWN = 10 };

static const char *const side_names[] = { [BEFORE] = "the baseline", [AFTER] = "the input" };

/* Lost samples come in bursts, so they may all have been one function's. */
static bool is_whole(const struct pd_hist *h, enum side side)
{
	uint64_t samples = h->lost;

	for (size_t n = 0; n < h->events.count; n++)
		samples += h->events.items[n].all.samples;
	if (h->flags & PD_HIST_INCOMPLETE)
		pd_error("--fail-above cannot judge: %s is incomplete", side_names[side]);
	else if (percent_of(h->lost, samples) > LOST_PERCENT_MAX)
		pd_error("--fail-above cannot judge: %s lost %" PRIu64 " of %" PRIu64
			 " samples; record again with a larger -m or a lower -F",
			 side_names[side], h->lost, samples);
	else
		return true;
	return false;
}

static bool has_enough(const struct change *change, const char *event)
{
	enum side side = change->samples[BEFORE] < change->samples[AFTER] ? BEFORE : AFTER;

	if (change->samples[side] >= SAMPLES_MIN)
		return true;
	pd_error("--fail-above cannot judge: %s has too few samples of %s (%" PRIu64
		 ", and it takes %d); record for longer",
		 side_names[side], event, change->samples[side], SAMPLES_MIN);
	return false;
}

/* A message is escaped as a whole, so here only the tabs between the keys need keeping apart. */
static void put_unescaped(struct pd_buffer *out, const char *text)
{
	for (; *text; text++)
		put_char(out, (char)(*text == '\t' ? ' ' : *text));
}

static void report(const struct printer *p, const struct comparison *c, const struct change *change,
		   const char *event, bool proven)
{
	struct pd_buffer name = { 0 };

	put_unescaped(&name, pd_hist_text(&c->names, change->name));
	put_char(&name, '\0');
	if (proven)
		pd_error("%s: grew from %.2f%% to %.2f%% of %s, by more than --fail-above %g",
			 name.data, change->shares[BEFORE], change->shares[AFTER], event,
			 p->opt->fail_above);
	else
		pd_error("--fail-above cannot judge: %s has too few samples; record for longer",
			 name.data);
	free(name.data);
}

void gate_judge(struct printer *p, const struct pd_hist *h)
{
	bool whole = is_whole(p->baseline, BEFORE) && is_whole(h, AFTER), sound = false;
	bool doubted = false;
	struct comparison c;
	size_t found = 0;

	comparison_init(&c, p->baseline, h, &p->opt->ranking, put_unescaped);
	for (size_t n = 0; n < c.changes.count; n++) {
		const struct change *change = &c.changes.items[n];
		const char *event = pd_hist_text(h, h->events.items[change->event].name);
		bool hit =
		    change->shares[AFTER] * (double)change->samples[AFTER] > 100 * (HITS_MIN - 0.5);

		if (!n || change->event != change[-1].event)
			sound = whole && has_enough(change, event);
		if (!change->significant || change_points(change) <= p->opt->fail_above)
			continue;
		doubted |= !sound || !hit;
		p->regressed |= sound && hit;
		if (sound && ++found <= REGRESSIONS_SHOWN)
			report(p, &c, change, event, hit);
	}
	if (found > REGRESSIONS_SHOWN)
		pd_error("and so did %zu more rows", found - REGRESSIONS_SHOWN);
	p->failed |= doubted && !p->regressed;
	comparison_free(&c);
}
