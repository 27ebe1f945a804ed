/*
 * A histogram's strings, ranked for sorting and escaped for output.  A string's rank is its index
 * in byte order, and equal strings share one.  An empty string ranks as "[unknown]".
 */
#pragma once

#include "common/hist/hist.h"

typedef void escape_fn(struct pd_buffer *out, const char *text);

struct name {
	const char *text;   /* lent by the histogram */
	size_t start, size; /* in `escaped`; size is 0 until it is first shown */
};

struct names {
	uint32_t *rank;	     /* by string number */
	uint32_t *file_rank; /* likewise, for a frame's file: that of its base name */
	struct name *ranked; /* by rank */
	uint32_t count;	     /* of ranks */
	escape_fn *escape;
	struct pd_buffer escaped;
};

/* It borrows h.  If shown is not NULL, the strings that it does not mark count as empty. */
void names_init(struct names *names, const struct pd_hist *h, const bool *shown, escape_fn *escape);
void names_free(struct names *names);

/* Append the name of this rank, escaped.  Each is escaped only once. */
void names_put(struct names *names, uint32_t rank, struct pd_buffer *out);
