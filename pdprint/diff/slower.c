#include "pdprint/diff/slower.h"

#include <stdlib.h>

#include "pdprint/diff/evidence.h"
#include "pdprint/diff/typical.h"

enum { CULPRITS_SHOWN = 10, CULPRIT_PERCENT_MIN = 5 };

static const char flag[] = "--fail-slower";

struct verdict {
	const char *event, *unit;
	struct typical sides[2];
};

/* A row's part of each side's typical total, so that the rows' growths add up to the event's. */
struct culprit {
	const char *name;
	double periods[2];
};

static double rise(const struct culprit *culprit)
{
	return culprit->periods[AFTER] - culprit->periods[BEFORE];
}

static int compare(const void *a, const void *b)
{
	const struct culprit *x = a, *y = b;

	return rise(x) != rise(y) ? PD_COMPARE(rise(y), rise(x)) : strcmp(x->name, y->name);
}

/* The caller frees it. */
static char *from_to(double before, double after, const char *unit)
{
	struct pd_buffer text = { 0 };

	put_text(&text, "from ");
	put_amount(&text, before, unit);
	put_text(&text, " to ");
	put_amount(&text, after, unit);
	put_char(&text, '\0');
	return (char *)text.data;
}

static void name_culprits(const struct verdict *v, const struct comparison *c, uint32_t event)
{
	double growth = v->sides[AFTER].period - v->sides[BEFORE].period;
	struct culprit *all = pd_alloc(c->changes.count, sizeof(*all));
	size_t count = 0;

	for (size_t n = 0; n < c->changes.count; n++) {
		const struct change *change = &c->changes.items[n];

		if (change->event == event)
			all[count++] = (struct culprit){
				pd_hist_text(&c->names, change->name),
				{ change->shares[BEFORE] / 100 * v->sides[BEFORE].period,
				  change->shares[AFTER] / 100 * v->sides[AFTER].period }
			};
	}
	qsort(all, count, sizeof(*all), compare);
	for (size_t n = 0; n < count && n < CULPRITS_SHOWN; n++) {
		double percent = 100 * rise(&all[n]) / growth;

		if (percent <= 0 || (n && percent < CULPRIT_PERCENT_MIN))
			break;

		char *amounts = from_to(all[n].periods[BEFORE], all[n].periods[AFTER], v->unit);

		pd_error("%s: %.0f%% of the growth, %s", all[n].name, percent, amounts);
		free(amounts);
	}
	free(all);
}

static void judge_event(struct printer *p, const struct comparison *c, uint32_t event)
{
	const struct pd_hist *h = &p->runs[AFTER].sum;
	struct verdict v = { .event = pd_hist_text(h, h->events.items[event].name),
			     .unit = pd_hist_text(h, h->events.items[event].unit),
			     .sides = { typical_of(&p->runs[BEFORE], c->baseline_events[event]),
					typical_of(&p->runs[AFTER], event) } };
	const struct typical *before = &v.sides[BEFORE], *after = &v.sides[AFTER];
	double growth = typical_growth(before, after), noise = typical_noise(before, after);
	bool past = growth > p->opt->fail_slower || (before->period <= 0 && after->period > 0);

	if (!evidence_is_enough(flag, (uint64_t[]){ before->fewest, after->fewest }, v.event)) {
		p->failed |= past;
		return;
	}
	if (!past)
		return;
	if (growth <= noise) {
		pd_warn("%s grew by %.1f%%, but noise explains up to %.1f%%, so %s lets it pass; "
			"give it more runs, or longer ones",
			v.event, growth, noise, flag);
		return;
	}
	if (growth <= p->opt->fail_slower + typical_margin(before, after)) {
		pd_warn(
		    "%s grew by %.1f%%, which is within noise of the limit, so %s lets it pass; "
		    "give it more runs, or longer ones",
		    v.event, growth, flag);
		return;
	}

	char *amounts = from_to(before->period, after->period, v.unit);

	pd_error("%s grew by %.1f%%, %s, which is more than %s %g; %s explains up to %.1f%%",
		 v.event, growth, amounts, flag, p->opt->fail_slower,
		 before->runs + after->runs > 2
		     ? "noise"
		     : "with one run a side, only sampling noise is known, which",
		 noise);
	free(amounts);
	name_culprits(&v, c, event);
	p->regressed = true;
}

void slower_judge(struct printer *p)
{
	const struct pd_hist *h = &p->runs[AFTER].sum;
	bool failed = p->failed;
	struct comparison c;

	/* What is missing from a total could hide any growth, so this is never a pass. */
	if (!evidence_is_whole(flag, &p->runs[BEFORE], BEFORE) ||
	    !evidence_is_whole(flag, &p->runs[AFTER], AFTER)) {
		p->failed = true;
		return;
	}
	comparison_init(&c, p->baseline, h, &p->opt->ranking, put_unescaped);
	for (uint32_t event = 0; event < h->events.count; event++)
		if (c.baseline_events[event] != NO_EVENT)
			judge_event(p, &c, event);
	if (p->regressed) /* doubt about one event does not undo the proof from another */
		p->failed = failed;
	comparison_free(&c);
}
