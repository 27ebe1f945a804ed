/* Output formats.  A new one is a file in this folder and a row in formats.c. */
#pragma once

#include "common/record/sample.h"
#include "pdprint/model/ranking.h"
#include "pdprint/output/printer.h"

/* What a format lists besides histograms. */
enum listing { LISTING_SAMPLES, LISTING_STATS, LISTING_HEADER };

/* A sample as it was recorded, with no names but its event's. */
struct raw_sample {
	const char *event; /* escaped */
	uint16_t mode;
	const struct pd_sample *fields;
};

/* Each listing is begun, and then has any number of its items. */
struct listings {
	void (*begin)(struct printer *p, enum listing listing);
	void (*sample)(struct printer *p, const struct raw_sample *sample);
	void (*count)(struct printer *p, const char *type, uint64_t count, uint64_t total);
	void (*fact)(struct printer *p, const char *name, const char *value); /* not yet escaped */
};

struct format {
	const char *name;
	bool one_table;	 /* so that a header cannot stand above a report */
	bool single;	 /* it holds one histogram, and so no series */
	bool for_people; /* it may get better from one release to the next */
	bool binary, picture, takes_baseline, takes_detail;
	const char *suffix; /* with which -o chooses it, or NULL */
	escape_fn *escape;
	void (*histogram)(struct printer *p, const struct pd_hist *h);
	const struct listings *listings; /* NULL if it holds only histograms */
	const struct dialect *dialect;	 /* for fields.c */
};

extern const struct format table_format, tsv_format, csv_format, json_format, folded_format;

extern const struct format flamegraph_format, html_format, pprof_format;

escape_fn folded_escape; /* as pd_put_escaped(), and a semicolon becomes a colon */

const struct format *format_named(const char *name);	/* exits 2 if there is none */
const struct format *format_for_file(const char *path); /* by its suffix; else the table */
