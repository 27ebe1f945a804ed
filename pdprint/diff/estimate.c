/*
 * A busy machine makes the odd run much slower, and never faster.  So a side's total is the mean
 * of its runs without the slow outliers.  Its standard error is Yuen's for a trimmed mean: the runs
 * that were left out count in the spread as the slowest one that was kept.  Leaving out more, or
 * taking the median, misjudges more often where a machine's speed wanders.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "pdprint/base/text.h"
#include "pdprint/diff/runs.h"

/*
 * Growth must be this many standard errors above zero (one-sided, 92%), and MARGIN of them above
 * the limit.  With these, false alarms are about as rare as misses in t/bench/gate.
 */
#define STANDARD_ERRORS 1.4
#define MARGIN 0.5
#define OUTLIER 2	/* times the median; a busy neighbour alone can make it 1.7 */
#define ALIKE 1.5	/* a run is like a total that is at most this much longer */
#define BEYOND_NOISE 10 /* no noise makes a run this many times as long as another */

static int compare(const void *a, const void *b)
{
	return PD_COMPARE(*(const double *)a, *(const double *)b);
}

static double mean(const double *values, size_t count)
{
	double sum = 0;

	for (size_t n = 0; n < count; n++)
		sum += values[n];
	return sum / (double)count;
}

/* How many of the sorted values are not slow outliers. */
static size_t count_kept(const double *values, size_t count)
{
	size_t kept = count;

	while (count > 2 && values[kept - 1] > OUTLIER * values[count / 2])
		kept--;
	return kept;
}

/* The Winsorized standard deviation of the sorted values.  It overwrites the outliers. */
static double deviation_of_kept(double *values, const struct estimate *t)
{
	double squares = 0;

	for (size_t n = t->kept; n < t->runs; n++)
		values[n] = values[t->kept - 1];

	double centre = mean(values, t->runs);

	for (size_t n = 0; n < t->runs; n++)
		squares += (values[n] - centre) * (values[n] - centre);
	return sqrt(squares / (double)(t->kept - 1));
}

/* Estimate from the runs whose period is at least `least`. There must be one. */
static struct estimate estimate_from(const struct runs *runs, uint32_t event, double least)
{
	double *periods = pd_alloc(runs->each.count, sizeof(*periods));
	double *samples = pd_alloc(runs->each.count, sizeof(*samples));
	struct estimate t = { 0 };

	for (size_t n = 0; n < runs->each.count; n++) {
		struct pd_total total = runs_total(runs, n, event);

		periods[t.runs] = (double)total.period;
		samples[t.runs] = (double)total.samples;
		t.runs += periods[t.runs] >= least;
	}
	qsort(periods, t.runs, sizeof(*periods), compare);
	qsort(samples, t.runs, sizeof(*samples), compare);
	t.kept = count_kept(periods, t.runs);
	t.period = mean(periods, t.kept);
	t.samples = mean(samples, t.kept);
	if (t.period > 0 && t.kept > 1)
		t.spread = deviation_of_kept(periods, &t) / t.period;
	free(periods);
	free(samples);
	return t;
}

struct estimate estimate_of(const struct runs *runs, uint32_t event)
{
	return estimate_from(runs, event, 0);
}

struct estimate estimate_of_long_runs(const struct runs *runs, uint32_t event,
				      const struct estimate *other)
{
	double longest = 0;

	for (size_t n = 0; n < runs->each.count; n++)
		longest = fmax(longest, (double)runs_total(runs, n, event).period);
	return estimate_from(
	    runs, event,
	    fmax(longest / BEYOND_NOISE, fmin(longest / OUTLIER, other->period / ALIKE)));
}

double estimate_growth(const struct estimate *before, const struct estimate *after)
{
	return before->period > 0 ? 100 * (after->period - before->period) / before->period : 0;
}

/* The relative variance of t's total.  A single run is taken to vary as the other side's do. */
static double variance(const struct estimate *t, const struct estimate *other)
{
	double spread = t->runs > 1 ? t->spread : other->spread;

	return fmax(spread * spread, 1 / fmax(t->samples, 1)) / (double)t->kept;
}

static double standard_error(const struct estimate *before, const struct estimate *after)
{
	return sqrt(variance(before, after) + variance(after, before));
}

double estimate_noise(const struct estimate *before, const struct estimate *after)
{
	return 100 * expm1(STANDARD_ERRORS * standard_error(before, after));
}

double estimate_margin(const struct estimate *before, const struct estimate *after)
{
	return 100 * MARGIN * standard_error(before, after);
}

void put_amount(struct pd_buffer *b, double period, enum pd_timing timing)
{
	char number[32];

	if (timing == PD_TIMING_CALL && period < 1e6) {
		put_duration(b, (uint64_t)period);
		return;
	}
	if (timing != PD_TIMING_NONE) {
		put_format(b, period < 1e9 ? "%.2f ms" : "%.3f s",
			   period / (period < 1e9 ? 1e6 : 1e9));
		return;
	}
	snprintf(number, sizeof(number), "%.0f", period);
	put_grouped(b, number);
}
