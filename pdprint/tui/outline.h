/* What the browser lists: one event's lines that pass the zoom and the search, with open stacks. */
#pragma once

#include "pdprint/annotate/annotation.h"
#include "pdprint/model/callgraph.h"
#include "pdprint/table/table.h"

struct selection {
	uint32_t event;
	char *dso;  /* or NULL */
	char *comm; /* the chosen thread's, or NULL; tid is used instead if rows have threads */
	int32_t tid;
	struct pd_buffer search;
	bool callers_first, merge_threads;
};

struct open_graph {
	struct callgraph graph;
	bool *open; /* by node */
};

struct item {
	uint32_t position; /* of its line in the ranking */
	uint32_t node;	   /* in that line's call graph; 0 for the line itself */
	uint32_t depth;
};

struct outline {
	struct pd_hist hist; /* borrows all but its rows */
	struct ranking ranking;
	struct table table;
	struct callgraphs graphs;
	struct open_graph **opened; /* by position; NULL until it is first opened */
	bool *matches;		    /* by position */
	PD_ARRAY(struct item) items;
};

/* The caller chooses the table's columns, which depend on the screen. */
void outline_init(struct outline *o, struct printer *p, const struct pd_hist *h,
		  const struct selection *selection);
void outline_free(struct outline *o);

/* Open or close an item, and with `all` everything below it.  False if that changes nothing. */
bool outline_set_open(struct outline *o, size_t item, bool open, bool all);

double outline_describe(void *outline, size_t item, struct pd_buffer *text);	/* for a list */
void outline_put_whole(struct outline *o, size_t item, struct pd_buffer *text); /* its names */

/* A frame of the function that an item stands for. */
const struct pd_frame *outline_frame(const struct outline *o, size_t item);

static inline bool outline_has_threads(const struct pd_hist *h)
{
	return h->flags & PD_HIST_DETAIL || pd_hist_has_key(h, PD_KEY_PID);
}

/*
 * Show frame's function until the user leaves it.
 * Returns NULL, or the reason why it cannot be shown, which the caller frees.
 */
char *annotate_browse(const struct pd_hist *h, uint32_t event, const struct pd_frame *frame,
		      struct annotate_options options);
