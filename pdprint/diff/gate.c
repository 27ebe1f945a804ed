#include "pdprint/diff/gate.h"

#include <stdlib.h>

#include "pdprint/diff/evidence.h"

/* The test of two proportions holds only with a handful of hits. */
enum { HITS_MIN = 5, REGRESSIONS_SHOWN = 10 };

static const char flag[] = "--fail-above";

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
	bool whole = evidence_is_whole(flag, &p->runs[BEFORE], BEFORE) &&
		     evidence_is_whole(flag, &p->runs[AFTER], AFTER);
	bool sound = false, doubted = false;
	struct comparison c;
	size_t found = 0;

	comparison_init(&c, p->baseline, h, &p->opt->ranking, put_unescaped);
	for (size_t n = 0; n < c.changes.count; n++) {
		const struct change *change = &c.changes.items[n];
		const char *event = pd_hist_text(h, h->events.items[change->event].name);
		bool hit =
		    change->shares[AFTER] * (double)change->samples[AFTER] > 100 * (HITS_MIN - 0.5);

		if (!n || change->event != change[-1].event)
			sound = whole && evidence_is_enough(flag, change->samples, event);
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
