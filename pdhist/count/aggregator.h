/* The aggregator adds up one recording's samples in the rows of a histogram. */
#pragma once

#include "common/record/counter_totals.h"
#include "common/stream/order.h"
#include "pdhist/count/advice.h"
#include "pdhist/count/deferred_callchain.h"
#include "pdhist/count/events.h"
#include "pdhist/count/fast_path.h"
#include "pdhist/count/imputed_stacks.h"
#include "pdhist/count/intervals.h"
#include "pdhist/count/off_cpu.h"
#include "pdhist/count/pending_rows.h"
#include "pdhist/count/plan.h"
#include "pdhist/count/wakers.h"
#include "pdhist/frame/fields.h"
#include "pdhist/frame/merge_stacks.h"
#include "pdhist/merge/time_slices.h"

struct aggregator {
	/*
	 * The caller sets these two.  If is_given, the callback owns hist and may add to it;
	 * otherwise hist is lent.
	 */
	void (*deliver)(void *context, struct pd_hist *hist, bool is_given);
	void *context;

	struct pd_reader *in;
	struct machine *machine;
	struct options *opt;
	struct plan plan;
	struct pd_hist hist;
	struct symbolizer symbolizer;
	struct fast_path fast;
	struct callchains chains;
	struct stack_merger merger;
	struct deferred deferred;
	struct pd_counter_totals totals; /* for samples that carry running totals */
	struct tracepoint_printer *printer;
	struct fields key_fields[PD_KEY_FIELD3 - PD_KEY_FIELD1 + 1], weights;
	struct advice advice;
	struct off_cpu off_cpu;
	struct imputer imputer;
	struct wakers wakers;
	struct time_slices slices;
	struct intervals intervals;
	struct pending_rows pending;
	uint16_t *hints; /* for --latency: where each row's bucket was last found */
	uint64_t fast_samples;
	size_t dsos_kept; /* how many dsos the last pruning left */
	bool delivered;
};

struct aggregator *aggregator_new(struct pd_reader *in, struct machine *machine,
				  struct options *opt, const struct plan *plan);

/*
 * Count a span of samples.  The three functions after it take other records, and return false if
 * those are malformed.
 */
void aggregator_add(struct aggregator *c, const struct pd_span *span);
bool aggregator_add_read(struct aggregator *c, const struct pd_record *rec);
bool aggregator_add_switch(struct aggregator *c, const struct pd_record *rec);
bool aggregator_add_open_wait(struct aggregator *c, const struct pd_private *priv);

/* Deliver the rows so far as one histogram of a series. */
void aggregator_flush(struct aggregator *c);

/* Take in a reading of the clock, and deliver the intervals that have ended by then. */
void aggregator_set_clock(struct aggregator *c, uint64_t time, uint64_t epoch);

/*
 * Deliver the rest, and free c.  A series gets an empty last histogram only if has_news is set or
 * it has had none.
 */
void aggregator_finish(struct aggregator *c, bool has_news);

/* For the fast path. */
void aggregator_add_sample(struct aggregator *c, const struct pd_span *span,
			   const unsigned char *sample);
void aggregator_add_row(struct aggregator *c, const struct pd_row *row);
void aggregator_add_instant(struct aggregator *c,
			    struct pd_row *row); /* with detail, not in a series */
void aggregator_note_times(struct aggregator *c, uint64_t first, uint64_t last);
void aggregator_note_duration(struct aggregator *c, uint32_t row, uint64_t duration);

/* A row with the fields of the keys that are counted, and 0 in the rest. */
struct pd_row row_keys_compute(struct aggregator *c, const struct sample_info *info);
