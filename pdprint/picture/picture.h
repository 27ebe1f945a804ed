/* The two pictures, the SVG flame graph and the HTML page, and their parts. */
#pragma once

#include "pdprint/output/printer.h"
#include "pdprint/picture/labels.h"

extern const struct format flamegraph_format, html_format;

/* growth.c: the functions whose share has grown since the baseline. */

struct growth_side {
	const struct pd_hist *hist;
	const struct stack_names *labels;
	const bool *chosen; /* by event */
	uint64_t whole;
};

/* Append a sentence, as markup, that names those whose self share grew most. */
void growth_put(struct pd_buffer *out, const struct labels *labels,
		const struct growth_side *before, const struct growth_side *after);

/* runtime_only.c: a histogram with only the runtime frames of its stacks. */

/*
 * Make *view, which borrows all of h but its rows and stacks.  A sample then belongs to its
 * innermost runtime frame, or to NATIVE_FRAME if it has none.  Returns false, with nothing to
 * free, if h has no runtime frames in its stacks.
 */
bool runtime_only_init(struct pd_hist *view, const struct pd_hist *h);
void runtime_only_free(struct pd_hist *view);

/* detail.c: numbers for the threads, time slices and code locations of pdhist --detail. */

struct lifetime {
	uint32_t first, last; /* rows */
};

struct detail {
	const struct pd_hist *hist;
	uint64_t origin, slice; /* where the first slice begins, and the width of each */
	uint32_t slices;
	uint32_t *threads;   /* by row; they are numbered by process and then by id */
	uint32_t *locations; /* by frame: 1 + its number among those with samples or a site, or 0 */
	PD_ARRAY(struct lifetime) lives; /* by thread */
};

void detail_init(struct detail *d, const struct pd_hist *h);
void detail_free(struct detail *d);

/* Append JSON for the type Detail of packed_rows.js.  File names are interned in texts. */
void detail_put(const struct detail *d, const struct stack_names *labels, struct pd_hist *texts,
		struct pd_buffer *out);

/* packed_rows.c: one event's rows, packed so that the page can add up any threads and times. */

/*
 * Append the fields of the type EventData from "calls" to "durations", for the event whose lines
 * are those from start to end.  detail may be NULL.
 */
void packed_rows_put(struct ranking *ranking, size_t start, size_t end, uint32_t event,
		     const struct stack_names *labels, const struct detail *detail,
		     struct pd_buffer *out);

/* source.c: the text of hot lines, and the instructions of hot functions, for the page. */

/*
 * Append the script element that source.js reads, if --source or --instructions asks for it.  What
 * cannot be read, or is past the limits, is left out with a warning.
 */
void source_embed(struct printer *p, const struct pd_hist *h);
