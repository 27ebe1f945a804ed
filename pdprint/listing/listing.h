/* What is printed from a stream that has no histogram. */
#pragma once

#include "common/record/counter_totals.h"
#include "common/stream/reader.h"
#include "pdprint/output/printer.h"

/* A line for each sample of a recording, in the order of the stream. */

/* For one recording.  Zero it to begin. */
struct samples {
	uint64_t seen;
	PD_ARRAY(char *) names;		 /* escaped, by event index; NULL until needed */
	struct pd_counter_totals totals; /* the last of each counter */
};

void samples_print(struct samples *s, struct printer *p, struct pd_reader *in,
		   const struct pd_record *rec);

/* Warn of samples that belonged to no event, and free s. */
void samples_finish(struct samples *s, const struct pd_reader *in);

/* The counts of pdrecord --stat and perf stat record. */

struct counter_sum {
	uint64_t value, enabled, running; /* over all CPUs and threads */
};

struct counter_state {
	struct counter_sum round, before; /* totals since the start */
	struct counter_sum risen;	  /* between those two */
	double count;	 /* that, scaled up to the whole time; NAN if it was not counted */
	uint64_t spread; /* as in a counter_line */
	bool in_round;
};

enum { TIME_ELAPSED, TIME_USER, TIME_SYSTEM, TIMES };

/* Zero it to begin. */
struct counters {
	PD_ARRAY(struct counter_state) events;
	uint64_t times[TIMES], time_spreads[TIMES]; /* of the last round */
	uint64_t length;			    /* the nanoseconds since the round before */
	uint64_t runs; /* the round is the mean of so many; 0 without pdrecord -r */
	bool seen, intervals, has_cpu_times;
};

/* Take a STAT record, or print the round that a STAT_ROUND ends. */
void counters_take(struct counters *counters, struct printer *p, struct pd_reader *in,
		   const struct pd_record *rec);

void counters_finish(struct counters *counters, struct pd_reader *in);

/* What event n's count in this round means, or NULL.  The caller frees it. */
char *ratio_text(const struct counters *counters, const struct pd_meta *meta, size_t n);

/* How many records there are of each type. */

enum { STATS_TYPES = 256 };

/* Zero it to begin. */
struct stats {
	uint64_t counts[STATS_TYPES + 1]; /* the last is for all higher types */
};

static inline void stats_add(struct stats *stats, const struct pd_record *rec)
{
	stats->counts[rec->type < STATS_TYPES ? rec->type : STATS_TYPES]++;
}

void stats_print(const struct stats *stats, struct printer *p);
