/*
 * The output: the sum of all the inputs' histograms, or a series.  It has the first input's header.
 */
#pragma once

#include "common/stream/writer.h"
#include "pdhist/merge/time_slices.h"
#include "pdhist/options.h"

struct report { /* set opt and out, and zero the rest */
	struct options *opt;
	struct pd_writer *out;	       /* NULL under --rotate */
	struct pd_buffer header;       /* each file of --rotate begins with it */
	struct pd_buffer spare_header; /* of the first skipped input, in case all are */
	uint64_t first_start;	       /* of the first interval that --time has seen, as a date */
	uint64_t first_epoch;
	bool has_lost;	      /* a file of --rotate could not be written */
	struct keys keys;     /* none until the first input decides them */
	uint32_t unseen_keys; /* those of them that no input has had so far, as KEY() bits */
	char *host;	      /* of the header that was written; NULL until then */
	struct pd_hist total;
	struct time_slices slices; /* of the total */
	bool begun, failed, wall_warned, latency_warned;
	bool has_named_stage; /* a warning has said which stage the pipeline lacks */
	bool taken;	      /* the total is one recording's histogram, as it was counted */
	bool incomplete;      /* the caller sets it if an input was incomplete */
};

/* Add hist, from the input `in`.  In a series, it is written at once. */
void report_add(struct report *report, const struct pd_reader *in, const struct pd_hist *hist);

/*
 * As report_add(), but takes hist over.  If it needs no filtering or regrouping, it becomes the
 * total without a copy.
 */
void report_take(struct report *report, const struct pd_reader *in, struct pd_hist *hist);

/* Add a note to the total's description of its filters. */
void report_note(struct report *report, const char *cut);
/* Note an input that adds nothing.  Its header is used if no other input has one. */
void report_skip(struct report *report, const struct pd_reader *in);

/* Write the sum, and free all but out.  False if an input had to be left out. */
bool report_finish(struct report *report);
