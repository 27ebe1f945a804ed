/* What tsv, csv and json share: rows of named fields.  A dialect says how they are spelled. */
#pragma once

#include "pdprint/format/format.h"
#include "pdprint/listing/counters.h"

struct dialect {
	char separator;
	bool objects; /* each row names its own fields, so there is no header line */

	/* Make a field of the escaped text from start to the buffer's end.  May be NULL. */
	void (*quote)(struct pd_buffer *b, size_t start);

	/* Append a sample's stack as a field. */
	void (*stack)(struct pd_buffer *b, struct ranking *ranking, const struct pd_row *row);
};

void fields_histogram(struct printer *p, const struct pd_hist *h);
void fields_counter(struct printer *p, const struct counter_line *line);
extern const struct listings fields_listings;
