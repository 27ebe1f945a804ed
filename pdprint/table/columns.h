/* The columns of one event's or group's table: which there are, how wide, and their cells. */
#pragma once

#include "pdprint/output/printer.h"

struct column {
	const char *heading;
	const struct figure *figure; /* NULL for a key */
	uint32_t number;	     /* a figure's event, or a key's place */
	size_t width;
	bool right;	      /* how it is aligned */
	bool shortens;	      /* a name that is too long first loses its template arguments */
	const char *cut_mark; /* ends a cell that is too long; NULL lets it push the rest aside */
};

struct table {
	struct printer *printer;
	struct ranking *ranking;
	size_t start, end; /* the places of its lines */
	uint32_t event;
	bool is_group;
	uint32_t hidden_keys; /* bit n: the title has key n */
	PD_ARRAY(struct column) columns;
};

/* Fill in the columns, hidden_keys and is_group from the rest. */
void columns_choose(struct table *t);

/* Append a cell with no padding.  Returns its share in percent, or 0 if it is none. */
double column_put(const struct table *t, const struct column *c, const struct line *line);
