/* One side of --diff.  Each of its histograms is one run of the program. */
#pragma once

#include "pdprint/output/options.h"

struct run {
	struct pd_total *totals; /* by event of the sum; read it with runs_total() */
	size_t nr_events;
	uint64_t samples; /* of all its events */
	uint64_t waited;  /* the nanoseconds in its events of waiting or wall time */
	struct pd_loss_counters losses;
	bool incomplete;
};

/* Zero it to begin. */
struct runs {
	struct pd_hist sum;
	PD_ARRAY(struct run) each;
	size_t empty; /* the number of runs with no samples, which `each` leaves out */
};

/* Takes h over.  Exits 1 if it was made with other keys than the runs before it. */
void runs_add(struct runs *runs, struct pd_hist *h, const char *name, const struct options *opt);

/* Exits 1 unless the baseline holds histograms, all whole: a gate must not pass by accident. */
void runs_load_baseline(struct runs *runs, const struct options *opt);
void runs_free(struct runs *runs);

static inline size_t runs_count(const struct runs *runs)
{
	return runs->each.count + runs->empty;
}

static inline struct pd_total runs_total(const struct runs *runs, size_t run, uint32_t event)
{
	const struct run *one = &runs->each.items[run];

	return event < one->nr_events ? one->totals[event] : (struct pd_total){ 0 };
}

/* An estimate of an event's total in one run, and of its error.  estimate.c has the method. */

struct estimate {
	double period;	   /* the mean of the kept runs */
	double spread;	   /* a run's standard deviation, as a fraction of that; 0 for one run */
	double samples;	   /* the mean of the kept runs */
	size_t runs, kept; /* all, and all but the outliers */
};

struct estimate estimate_of(const struct runs *runs, uint32_t event);

/*
 * As estimate_of(), but without the runs that may have ended early.  Those are far shorter than the
 * side's longest run, and also unlike the other side's total.
 */
struct estimate estimate_of_long_runs(const struct runs *runs, uint32_t event,
				      const struct estimate *other);

/* The growth in percent, or 0 if the total before is 0. */
double estimate_growth(const struct estimate *before, const struct estimate *after);

/* The growth, in percent, that noise explains. */
double estimate_noise(const struct estimate *before, const struct estimate *after);

/* By how many percentage points growth must pass a limit. */
double estimate_margin(const struct estimate *before, const struct estimate *after);

/* Append a period as "1.250 s" or "12,000", according to the event's timing. */
void put_amount(struct pd_buffer *b, double period, enum pd_timing timing);
