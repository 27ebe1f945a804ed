/*
 * A range is filed under the one or two aligned blocks that it touches, at a scale where a block
 * is at least as long as it is.  A look-up is then one probe for each scale in use.
 */
#include "pdinject/build_id/ranges.h"

#include <stdlib.h>

enum { SCALE_STEP = 2 };

static struct pd_probe probe_block(struct ranges *r, unsigned scale, uint64_t block)
{
	return pd_index_probe(&r->index, pd_hash(scale, block << 6));
}

/* False if an equal range is there already. */
static bool file_under(struct ranges *r, unsigned scale, uint64_t block, const struct range *range)
{
	struct pd_probe probe = probe_block(r, scale, block);

	for (uint32_t n; pd_index_next(&r->index, &probe, &n);) {
		const struct range *other = &r->all.items[n];

		if (n < r->all.count && other->first == range->first &&
		    other->last == range->last && other->binary == range->binary)
			return false;
	}
	pd_index_add(&r->index, &probe, r->all.count);
	return true;
}

void ranges_add(struct ranges *r, const struct range *range)
{
	unsigned scale = 0;

	while ((range->last - range->first) >> scale)
		scale += SCALE_STEP;
	if (!file_under(r, scale, range->first >> scale, range))
		return;
	if (range->last >> scale != range->first >> scale)
		file_under(r, scale, range->last >> scale, range);
	*PD_PUSH(r->all) = *range;
	r->scales |= UINT64_C(1) << scale;
}

void ranges_free(struct ranges *r)
{
	free(r->all.items);
	pd_index_free(&r->index);
	*r = (struct ranges){ 0 };
}

bool ranges_visit(struct ranges *r, uint64_t page,
		  void (*visit)(void *context, const struct range *range), void *context)
{
	bool found = false;

	for (uint64_t scales = r->scales; scales; scales &= scales - 1) {
		unsigned scale = (unsigned)__builtin_ctzll(scales);
		struct pd_probe probe = probe_block(r, scale, page >> scale);

		for (uint32_t n; pd_index_next(&r->index, &probe, &n);) {
			const struct range *range = &r->all.items[n];

			if (range->first <= page && page <= range->last) {
				visit(context, range);
				found = true;
			}
		}
	}
	return found;
}
