/* Output formats.  A new one is a file in this folder and a row in formats.c. */
#ifndef PDPRINT_FORMAT_H
#define PDPRINT_FORMAT_H

#include "common/sample.h"
#include "pdprint/printer.h"
#include "pdprint/view.h"

/* What a format lists besides histograms. */
enum listing { LISTING_SAMPLES, LISTING_STATS, LISTING_HEADER };

/* A sample as it was recorded, with no names but its event's. */
struct raw_sample {
	const char *event; /* escaped */
	uint16_t mode;
	const struct pd_sample *fields;
};

struct format {
	const char *name;
	bool one_table; /* so that a header cannot stand above a report */

	void (*view)(struct printer *p, struct view *view);

	/* The other listings: begin, then any number of their items. */
	void (*begin)(struct printer *p, enum listing listing);
	void (*sample)(struct printer *p, const struct raw_sample *sample);
	void (*count)(struct printer *p, const char *type, uint64_t count, uint64_t total);
	void (*fact)(struct printer *p, const char *name, const char *value); /* not yet escaped */
};

extern const struct format table_format, tsv_format;

const struct format *format_named(const char *name); /* exits 2 if there is none */

#endif
