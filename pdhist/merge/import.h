/* Copying strings, frames and stacks from one histogram into another, each when first needed. */
#pragma once

#include "pdhist/query/row_filter.h"

/* Each array maps a number in `from` to the one in `to`, and has 0 until that is first needed. */
struct importer {
	struct pd_hist *to;
	const struct pd_hist *from;
	struct row_filter *row_filter;
	unsigned details; /* the DETAIL_ bits that frames keep */
	bool stacks, sites;
	uint32_t *strings, *objects, *frames, *leaves, *nodes;
	bool *addressed; /* by frame: its function's address is worth keeping */
	PD_ARRAY(uint32_t) path;
};

void importer_init(struct importer *c); /* first set the fields up to `sites` */
void importer_free(struct importer *c);

uint32_t import_string(struct importer *c, uint32_t n);
uint32_t import_frame(struct importer *c, uint32_t n);
uint32_t import_whole_frame(struct importer *c, uint32_t n); /* with all details */
uint32_t import_stack(struct importer *c, uint32_t n);	     /* cut by --max-stack */

static inline void import_prefetch_stack(const struct importer *c, uint32_t n)
{
	__builtin_prefetch(&c->from->nodes.items[n]);
	__builtin_prefetch(&c->nodes[n]);
}
