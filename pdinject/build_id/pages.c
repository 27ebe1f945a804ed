#include "pdinject/build_id/pages.h"

#include <stdlib.h>

#include "common/base/memory.h"

void pages_init(struct pages *p)
{
	*p = (struct pages){ .young = pd_alloc(PAGES_SLOTS, sizeof(*p->young)) };
}

void pages_free(struct pages *p)
{
	free(p->young);
	free(p->old);
}

bool pages_add_slowly(struct pages *p, uint64_t page)
{
	bool known = p->old && p->old[pages_slot(p->old, page)];

	if (p->count == PAGES_SLOTS / 2) {
		free(p->old);
		p->old = p->young;
		p->young = pd_alloc(PAGES_SLOTS, sizeof(*p->young));
		p->count = 0;
	}
	p->young[pages_slot(p->young, page)] = page + 1;
	p->count++;
	return !known;
}

static bool set_has_any(const uint64_t *set, uint64_t first, uint64_t last)
{
	if (last - first < PAGES_SLOTS / 4) {
		for (uint64_t page = first; page <= last; page++)
			if (set[pages_slot(set, page)])
				return true;
		return false;
	}
	for (size_t at = 0; at < PAGES_SLOTS; at++)
		if (set[at] > first && set[at] <= last + 1)
			return true;
	return false;
}

bool pages_any(const struct pages *p, uint64_t first, uint64_t last)
{
	return (p->count && set_has_any(p->young, first, last)) ||
	       (p->old && set_has_any(p->old, first, last));
}
