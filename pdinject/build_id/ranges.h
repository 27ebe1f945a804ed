/* Every range of pages where code has been mapped, in any process.  They overlap freely. */
#pragma once

#include "common/base/index.h"
#include "common/base/memory.h"

struct range {
	uint64_t first, last;
	struct binary *binary; /* NULL if the range needs no build-id */
};

/* Zero it to begin; after ranges_free() it is empty and may be used again. */
struct ranges {
	PD_ARRAY(struct range) all;
	struct pd_index index;
	uint64_t scales; /* bit n: some range is filed under blocks of 2^n pages */
};

void ranges_add(struct ranges *r, const struct range *range);
void ranges_free(struct ranges *r);

/* Call visit for each range that has page.  False if there is none. */
bool ranges_visit(struct ranges *r, uint64_t page,
		  void (*visit)(void *context, const struct range *range), void *context);
