/* --fail-above and --fail-slower, and the checks that the runs are good enough to judge. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

#include "pdprint/diff/diff.h"

/* The tests take counts to be normally distributed, which holds only from some dozens on. */
enum { SAMPLES_MIN = 30, MISSING_PERCENT_MAX = 1 };

struct gate {
	const char *flag; /* the option that asked for it */
	double limit;
	const struct runs *runs;      /* by side */
	struct comparison comparison; /* its names are escaped by pd_say() */
	bool *judgeable;	      /* by event of the input: whether both sides can be judged */
	enum outcome outcome;
};

/* Say why the gate cannot judge. */
PD_PRINTF(2) static void gate_refuse(struct gate *gate, const char *format, ...)
{
	struct pd_buffer reason = { 0 };
	va_list args;

	va_start(args, format);
	put_vformat(&reason, format, args);
	va_end(args);
	pd_error("%s cannot judge: %s", gate->flag, text_end(&reason));
	gate->outcome = MAX(gate->outcome, UNJUDGED);
	free(reason.data);
}

/* Samples are lost in bursts, so they may all be one function's, and could hide any growth. */
static void check_run(struct gate *gate, const struct run *run, const char *side)
{
	const uint64_t *losses = run->losses.amounts;
	uint64_t samples = run->samples + losses[PD_LOSS_LOST];
	uint64_t throttles = losses[PD_LOSS_THROTTLES]; /* each cost one sample or more */
	struct pd_loss_counters wanted = run->losses;

	/* Time in the modes that the event excludes is not missing. */
	wanted.amounts[PD_LOSS_SAMPLED] += losses[PD_LOSS_EXCLUDED];
	if (run->incomplete)
		gate_refuse(gate, "%s is incomplete", side);
	else if (losses[PD_LOSS_UNCOUNTED])
		gate_refuse(gate,
			    "%s lost an unknown number of samples; record again with a larger -m",
			    side);
	else if (percent_of(losses[PD_LOSS_LOST], samples) > MISSING_PERCENT_MAX)
		gate_refuse(gate,
			    "%s lost %" PRIu64 " of %" PRIu64
			    " samples; record again with a larger -m or a lower -F",
			    side, losses[PD_LOSS_LOST], samples);
	else if (percent_of(throttles, samples) > MISSING_PERCENT_MAX)
		gate_refuse(gate,
			    "%s was throttled %" PRIu64 " times in %" PRIu64
			    " samples; record again with a lower -F",
			    side, throttles, samples);
	else if (pd_losses_missing(&wanted) > 0)
		gate_refuse(
		    gate,
		    "%s has no samples for %.0f%% of its CPU time; record again with a higher -F",
		    side, pd_losses_missing(&wanted));
	else if (percent_of(losses[PD_LOSS_CALLS_LOST],
			    losses[PD_LOSS_CALLS_LOST] + losses[PD_LOSS_CALLS]) >
		 MISSING_PERCENT_MAX)
		gate_refuse(gate, "%s lost %" PRIu64 " calls; record again with a larger -m", side,
			    losses[PD_LOSS_CALLS_LOST]);
	else if (run->waited &&
		 percent_of(losses[PD_LOSS_WAITING], run->waited) > MISSING_PERCENT_MAX)
		gate_refuse(gate, "%s lacks up to %.3f s of waiting; record again with a larger -m",
			    side, (double)losses[PD_LOSS_WAITING] / 1e9);
}

static bool is_whole(struct gate *gate, enum side side)
{
	const struct runs *runs = &gate->runs[side];

	if (runs->empty)
		gate_refuse(gate, "%s has a run with no samples; check that its program ran",
			    side_name(side));
	for (size_t n = 0; gate->outcome == PASSED && n < runs->each.count; n++)
		check_run(gate, &runs->each.items[n], side_name(side));
	return gate->outcome == PASSED;
}

/* event is in that side's numbering. */
static bool is_enough(struct gate *gate, enum side side, uint32_t event)
{
	const struct runs *runs = &gate->runs[side];
	const char *name = event_name(&runs->sum, event);

	for (size_t n = 0; n < runs->each.count; n++) {
		struct pd_total total = runs_total(runs, n, event);

		if (runs->sum.events.items[event].flags & PD_EVENT_UNCOUNTED)
			gate_refuse(gate,
				    "%s has %s from a profile that does not give its number of "
				    "samples, so its noise is unknown",
				    side_name(side), name);
		else if (total.samples < SAMPLES_MIN)
			gate_refuse(gate,
				    "%s has too few samples of %s (%" PRIu64
				    ", and it takes %d); record for longer%s",
				    side_name(side), name, total.samples, SAMPLES_MIN,
				    runs->sum.events.count > 1 ? ", or choose events with pdhist -e"
							       : "");
		else if (!total.period)
			gate_refuse(gate, "in %s, the samples of %s weigh nothing", side_name(side),
				    name);
		else
			continue;
		return false;
	}
	return true;
}

/* Tabs separate the keys, so a tab in a name becomes a blank.  Nothing else is escaped. */
static void put_unescaped(struct pd_buffer *out, const char *text)
{
	for (; *text; text++)
		put_char(out, (char)(*text == '\t' ? ' ' : *text));
}

/* Compare the sides and fill in `sound`, saying why any event cannot be judged. */
static void gate_open(struct gate *gate, const struct ranking_options *options)
{
	const struct pd_hist *after = &gate->runs[AFTER].sum;
	struct comparison *c = &gate->comparison;

	comparison_init(c, &gate->runs[BEFORE].sum, after, options, put_unescaped);
	gate->judgeable = pd_alloc(after->events.count, sizeof(*gate->judgeable));
	if (!is_whole(gate, BEFORE) || !is_whole(gate, AFTER))
		return;
	for (size_t n = 0; n < c->unpaired.count; n++)
		gate_refuse(
		    gate,
		    "%s has no samples of %s; record both alike, or choose events with pdhist -e",
		    side_name(c->unpaired.items[n].lacking),
		    pd_hist_text(&c->names, c->unpaired.items[n].name));
	for (uint32_t event = 0; event < after->events.count; event++)
		gate->judgeable[event] = c->baseline_events[event] != NO_EVENT &&
					 is_enough(gate, BEFORE, c->baseline_events[event]) &&
					 is_enough(gate, AFTER, event);
}

static enum outcome gate_close(struct gate *gate)
{
	comparison_free(&gate->comparison);
	free(gate->judgeable);
	return gate->outcome;
}

/* The test of two proportions holds only with a handful of hits. */
enum { HITS_MIN = 5, REGRESSIONS_SHOWN = 10 };

static void report_above(struct gate *gate, const struct change *change, bool proven)
{
	const char *event = event_name(&gate->runs[AFTER].sum, change->event);
	char *name = pd_strdup(pd_hist_text(&gate->comparison.names, change->name));

	for (char *tab = name; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	if (!change->significant)
		pd_warn("%s: grew from %.2f%% to %.2f%% of %s, but noise explains that, so %s lets "
			"it pass; record for longer",
			name, change->shares[BEFORE], change->shares[AFTER], event, gate->flag);
	else if (proven)
		pd_error("%s: grew from %.2f%% to %.2f%% of %s, by more than %s %g", name,
			 change->shares[BEFORE], change->shares[AFTER], event, gate->flag,
			 gate->limit);
	else
		gate_refuse(gate, "%s has too few samples; record for longer", name);
	free(name);
}

enum outcome gate_above(const struct runs runs[2], const struct options *opt)
{
	struct gate gate = { .flag = "--fail-above", .limit = opt->fail_above, .runs = runs };
	const struct change *noisy = NULL; /* the first row that passes only thanks to noise */
	size_t found = 0;

	gate_open(&gate, &opt->ranking);
	if (gate.comparison.mismatch) {
		gate_refuse(&gate, "%s", gate.comparison.mismatch);
		return gate_close(&gate);
	}
	for (size_t n = 0; n < gate.comparison.changes.count; n++) {
		const struct change *change = &gate.comparison.changes.items[n];
		bool hit =
		    change->shares[AFTER] * (double)change->samples[AFTER] > 100 * (HITS_MIN - 0.5);

		if (!gate.judgeable[change->event] || change_points(change) <= gate.limit)
			continue;
		if (!change->significant) {
			noisy = noisy ? noisy : change;
			continue;
		}
		if (hit)
			gate.outcome = REGRESSED;
		if (++found <= REGRESSIONS_SHOWN)
			report_above(&gate, change, hit);
	}
	if (found > REGRESSIONS_SHOWN)
		pd_error("and so did %zu more rows", found - REGRESSIONS_SHOWN);
	if (noisy && !found)
		report_above(&gate, noisy, false);
	return gate_close(&gate);
}

enum { GROWN_ROWS_SHOWN = 10, GROWN_ROW_PERCENT_MIN = 5 };
enum { EXCUSED_PERCENT_MAX = 100 }; /* noise that can hide a doubling proves nothing */

struct event_totals {
	const char *event;
	enum pd_timing timing;
	struct estimate sides[2];
};

/* A row's part of each side's estimated total, so that the rows' growths add up to the event's. */
struct row_growth {
	const char *name;
	double periods[2];
};

static double rise(const struct row_growth *row)
{
	return row->periods[AFTER] - row->periods[BEFORE];
}

static int compare_growths(const void *a, const void *b)
{
	const struct row_growth *x = a, *y = b;

	return rise(x) != rise(y) ? PD_COMPARE(rise(y), rise(x)) : strcmp(x->name, y->name);
}

/* The caller frees it. */
static char *from_to(double before, double after, enum pd_timing timing)
{
	struct pd_buffer text = { 0 };

	put_text(&text, "from ");
	put_amount(&text, before, timing);
	put_text(&text, " to ");
	put_amount(&text, after, timing);
	return text_end(&text);
}

static void name_grown_rows(const struct event_totals *v, const struct comparison *c,
			    uint32_t event)
{
	double growth = v->sides[AFTER].period - v->sides[BEFORE].period;
	struct row_growth *all = pd_alloc(c->changes.count, sizeof(*all));
	size_t count = 0;

	for (size_t n = 0; n < c->changes.count; n++) {
		const struct change *change = &c->changes.items[n];

		if (change->event == event)
			all[count++] = (struct row_growth){
				pd_hist_text(&c->names, change->name),
				{ change->shares[BEFORE] / 100 * v->sides[BEFORE].period,
				  change->shares[AFTER] / 100 * v->sides[AFTER].period }
			};
	}
	qsort(all, count, sizeof(*all), compare_growths);
	for (size_t n = 0; n < count && n < GROWN_ROWS_SHOWN; n++) {
		double percent = 100 * rise(&all[n]) / growth;

		if (percent <= 0 || (n && percent < GROWN_ROW_PERCENT_MIN))
			break;

		char *amounts = from_to(all[n].periods[BEFORE], all[n].periods[AFTER], v->timing);

		pd_error("%s: %.0f%% of the growth, %s", all[n].name, percent, amounts);
		free(amounts);
	}
	free(all);
}

enum verdict { WITHIN_LIMIT, WITHIN_NOISE, NEAR_LIMIT, SLOWER };

static enum verdict verdict_of(const struct estimate sides[2], double limit)
{
	const struct estimate *before = &sides[BEFORE], *after = &sides[AFTER];
	double growth = estimate_growth(before, after);

	return growth <= limit					  ? WITHIN_LIMIT
	       : growth <= estimate_noise(before, after)	  ? WITHIN_NOISE
	       : growth <= limit + estimate_margin(before, after) ? NEAR_LIMIT
								  : SLOWER;
}

/*
 * Where a side's runs lie far apart, the long ones met a busy machine or the short ones ended
 * early.  Nothing tells which, so a verdict must hold either way.
 */
static bool holds_for_long_runs(struct gate *gate, const struct event_totals *v,
				const uint32_t events[2], enum verdict verdict)
{
	const struct estimate sides[2] = {
		estimate_of_long_runs(&gate->runs[BEFORE], events[BEFORE], &v->sides[AFTER]),
		estimate_of_long_runs(&gate->runs[AFTER], events[AFTER], &v->sides[BEFORE]),
	};

	if ((verdict_of(sides, gate->limit) == SLOWER) == (verdict == SLOWER))
		return true;

	enum side side = sides[AFTER].runs < v->sides[AFTER].runs ? AFTER : BEFORE;

	gate_refuse(gate,
		    "%s changed by %+.1f%%, but by %+.1f%% without the far shorter "
		    "runs of %s (%zu of %zu); check that they did all their work",
		    v->event, estimate_growth(&v->sides[BEFORE], &v->sides[AFTER]),
		    estimate_growth(&sides[BEFORE], &sides[AFTER]), side_name(side),
		    v->sides[side].runs - sides[side].runs, v->sides[side].runs);
	return false;
}

static void report_slower(struct gate *gate, const struct event_totals *v)
{
	const struct estimate *before = &v->sides[BEFORE], *after = &v->sides[AFTER];
	char *amounts = from_to(before->period, after->period, v->timing);

	pd_error("%s grew by %.1f%%, %s, which is more than %s %g; %s explains up to %.1f%%",
		 v->event, estimate_growth(before, after), amounts, gate->flag, gate->limit,
		 before->runs + after->runs > 2
		     ? "noise"
		     : "with one run a side, only sampling noise is known, which",
		 estimate_noise(before, after));
	free(amounts);
	gate->outcome = REGRESSED;
}

static void judge_event(struct gate *gate, uint32_t event)
{
	const struct pd_hist *h = &gate->runs[AFTER].sum;
	const uint32_t events[2] = { gate->comparison.baseline_events[event], event };
	const struct event_totals v = { .event = event_name(h, event),
					.timing = h->events.items[event].timing,
					.sides = {
					    estimate_of(&gate->runs[BEFORE], events[BEFORE]),
					    estimate_of(&gate->runs[AFTER], events[AFTER]) } };
	double growth = estimate_growth(&v.sides[BEFORE], &v.sides[AFTER]);
	double noise = estimate_noise(&v.sides[BEFORE], &v.sides[AFTER]);
	enum verdict verdict = verdict_of(v.sides, gate->limit);

	if (!holds_for_long_runs(gate, &v, events, verdict))
		return;
	if (verdict == SLOWER) {
		report_slower(gate, &v);
		if (!gate->comparison.mismatch)
			name_grown_rows(&v, &gate->comparison, event);
	} else if (verdict == WITHIN_NOISE && growth > EXCUSED_PERCENT_MAX) {
		gate_refuse(gate,
			    "%s grew by %.1f%%, and noise explains up to %.1f%%; give "
			    "it more runs, or longer ones",
			    v.event, growth, noise);
	} else if (verdict == WITHIN_NOISE) {
		pd_warn("%s grew by %.1f%%, but noise explains up to %.1f%%, so %s lets it pass; "
			"give it more runs, or longer ones",
			v.event, growth, noise, gate->flag);
	} else if (verdict == NEAR_LIMIT) {
		pd_warn(
		    "%s grew by %.1f%%, which is within noise of the limit, so %s lets it pass; "
		    "give it more runs, or longer ones",
		    v.event, growth, gate->flag);
	}
}

enum outcome gate_slower(const struct runs runs[2], const struct options *opt)
{
	struct gate gate = { .flag = "--fail-slower", .limit = opt->fail_slower, .runs = runs };

	gate_open(&gate, &opt->ranking);
	for (uint32_t event = 0; event < runs[AFTER].sum.events.count; event++)
		if (gate.judgeable[event])
			judge_event(&gate, event);
	return gate_close(&gate);
}
