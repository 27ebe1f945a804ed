/*
 * A busy machine makes the odd run much slower, which would drag a mean along and inflate a
 * standard deviation.  So the centre is the median, and the spread comes from the median distance
 * to it: neither follows a minority of the runs, however slow they are.
 */
#include "pdprint/diff/typical.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "pdprint/output/text.h"

enum { STANDARD_ERRORS = 2 };

/* Both hold for a normal distribution. */
#define DEVIATIONS_PER_DISTANCE 1.4826
#define MEDIAN_VARIANCE M_PI_2 /* as a multiple of the mean's */

static int compare(const void *a, const void *b)
{
	return PD_COMPARE(*(const double *)a, *(const double *)b);
}

static double median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

struct typical typical_of(const struct runs *runs, uint32_t event)
{
	struct typical t = { .runs = runs->each.count, .fewest = UINT64_MAX };
	double *values = pd_alloc(t.runs, sizeof(*values)), count = (double)t.runs;

	for (size_t n = 0; n < t.runs; n++) {
		uint64_t samples = runs_total(runs, n, event).samples;

		values[n] = (double)samples;
		t.fewest = samples < t.fewest ? samples : t.fewest;
	}
	t.samples = median(values, t.runs);
	for (size_t n = 0; n < t.runs; n++)
		values[n] = (double)runs_total(runs, n, event).period;
	t.period = median(values, t.runs);
	for (size_t n = 0; n < t.runs; n++)
		values[n] = fabs(values[n] - t.period);
	if (t.period > 0) /* the last factor is Croux and Rousseeuw's, for small samples */
		t.spread = median(values, t.runs) / t.period * DEVIATIONS_PER_DISTANCE * count /
			   (count - 0.8);
	free(values);
	return t;
}

double typical_growth(const struct typical *before, const struct typical *after)
{
	return before->period > 0 ? 100 * (after->period - before->period) / before->period : 0;
}

/* Of t's median, relative to it.  A lone run is taken to vary as the other side's do. */
static double variance(const struct typical *t, const struct typical *other)
{
	double spread = t->runs > 1 ? t->spread : other->spread;

	return fmax(spread * spread, 1 / fmax(t->samples, 1)) / (double)t->runs *
	       (t->runs > 2 ? MEDIAN_VARIANCE : 1);
}

double typical_noise(const struct typical *before, const struct typical *after)
{
	return 100 *
	       expm1(STANDARD_ERRORS * sqrt(variance(before, after) + variance(after, before)));
}

void put_amount(struct pd_buffer *b, double period, const char *unit)
{
	char number[32];

	if (strcmp(unit, "nanoseconds") == 0) {
		put_format(b, period < 1e9 ? "%.2f ms" : "%.3f s",
			   period / (period < 1e9 ? 1e6 : 1e9));
		return;
	}
	snprintf(number, sizeof(number), "%.0f", period);
	put_grouped(b, number);
}
