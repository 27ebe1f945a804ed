/* Aligned text: the tables of perf report --stdio, and the samples of perf script. */
#pragma once

#include "pdprint/model/callgraph.h"
#include "pdprint/output/printer.h"

struct column {
	const char *heading;
	const struct figure *figure; /* NULL for a key */
	uint32_t number;	     /* a figure's event, or a key's index */
	size_t width;
	bool right;	      /* how it is aligned */
	bool shortens;	      /* a name that is too long first loses its template arguments */
	const char *cut_mark; /* ends a cell that is too long; NULL lets it push the rest aside */
};

struct table {
	struct printer *printer;
	struct ranking *ranking;
	size_t start, end; /* the positions of its lines in the ranking */
	uint32_t event;
	bool is_group;
	uint32_t hidden_keys; /* bit n: key n is in the title, not in a column */
	PD_ARRAY(struct column) columns;
};

/* Fill in the columns, hidden_keys and is_group from the rest. */
void columns_choose(struct table *t);

/* Append a cell with no padding.  Returns its share in percent, or 0 if it is none. */
double column_put(const struct table *t, const struct column *c, const struct line *line);

extern const struct format table_format;

void perf_script_print(struct printer *p, struct ranking *ranking); /* as perf script */
void thread_table_print(struct printer *p, const struct pd_hist *h);

/* Append one line of a table, or with NULL its column names, to out rather than to the printer. */
void table_copy_line(const struct table *t, const struct line *line, struct pd_buffer *out);

/* The call graph that stands below a line. */
void call_graph_print(struct printer *p, const struct callgraphs *all, const struct line *line);

void latency_bars_print(struct printer *p, const struct pd_distribution *d);
size_t latency_bars_height(const struct ranking *ranking); /* the most lines that one takes */
