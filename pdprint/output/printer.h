/* Where the text goes.  Append to `text`, and end each line with printer_end_line(). */
#pragma once

#include "common/base/io.h"
#include "common/record/meta.h"
#include "pdprint/base/text.h"
#include "pdprint/model/events.h"
#include "pdprint/model/symbols.h"
#include "pdprint/output/options.h"

enum { PRINTER_BLOCK = 1 << 16 };

struct printer {
	const struct options *opt;
	struct pd_output output;
	struct pd_buffer text;
	struct pd_buffer columns;   /* the last line of column names written, if any */
	const struct pd_meta *meta; /* of the recording at hand */
	struct pd_hist *baseline;   /* of --diff, or NULL */
	struct event_choice choice;
	struct stripped_share stripped; /* reported at the end, since a series comes in parts */
	struct terminal terminal;
	uint64_t histograms; /* that have been shown */
	bool pager_due;	   /* it starts with the first text, when any recorded command has ended */
	bool live;	   /* each histogram takes the place of the last on the screen */
	bool losses_shown; /* the format has shown the losses itself */
	bool written;	   /* some text has been written */
	bool has_named_pdhist; /* a warning has said that the input is a recording */
	bool failed;	       /* an error was reported, so the exit status is 1 */
};

void printer_open(struct printer *p, const struct options *opt); /* borrows opt */
void printer_flush(struct printer *p);
void printer_close(struct printer *p);

/*
 * The text from start on is a line of column names.  If it repeats the last, remove it and return
 * false.
 */
bool printer_new_columns(struct printer *p, size_t start);

/* Colour the text from start on, if there are colours. */
void printer_colour(struct printer *p, size_t start, enum heat heat);

static inline void printer_end_line(struct printer *p)
{
	put_char(&p->text, '\n');
	if (p->text.size >= PRINTER_BLOCK)
		printer_flush(p);
}
