/*
 * The call tree behind each line of a ranking, as in perf report.  A row gives its whole stack
 * to its own line.  With children, it gives each other line the part that begins at that line's
 * frame: down to the leaf in caller order, and up to the root in callee order.
 *
 * A waker's frames give no line a part.  In caller order they continue the sleeper's chain, and in
 * callee order they are left out, so that the chain begins with the frame that names the waker.
 */
#pragma once

#include "pdprint/base/tree.h"
#include "pdprint/model/ranking.h"

/* The part of one row's stack that belongs to one line. */
struct line_part {
	uint32_t row;
	uint32_t node; /* where in its stack the line's frame is; 0 for the row's own line */
	uint32_t next; /* of the same line, or 0 */
};

/* Which rows are behind which lines. */
struct callgraphs {
	struct ranking *ranking;
	bool callers_first;
	uint32_t *first;   /* by line */
	uint32_t *wakeups; /* from pd_hist_find_wakeups() */
	PD_ARRAY(struct line_part) parts;
};

/* Borrows ranking.  Lines below min_percent get empty trees, which saves time and memory. */
void callgraphs_init(struct callgraphs *all, struct ranking *ranking, bool callers_first,
		     double min_percent);
void callgraphs_free(struct callgraphs *all);

struct call_cost {
	struct pd_total self, total; /* of the chains that end at a node, and that reach it */
};

struct callgraph {
	struct tree tree;	 /* siblings come by falling total */
	struct call_cost *costs; /* by node */
};

void callgraph_init(struct callgraph *graph, const struct callgraphs *all, const struct line *line);
void callgraph_free(struct callgraph *graph);

/* Append a node's name, escaped, and "(inlined)" if it is. */
void callgraph_put_name(const struct callgraph *graph, uint32_t node, struct names *names,
			struct pd_buffer *out);
