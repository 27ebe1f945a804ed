#include <stdlib.h>

#include "pdprint/model/total.h"
#include "pdprint/picture/markup.h"
#include "pdprint/picture/picture.h"

enum { NAMED = 3, NAME_WIDTH = 36 };
#define LEAST_POINTS 0.005 /* less would be written as 0.00 */

/* Each function's self period, with inlined code counted for its caller.  The caller frees it. */
static uint64_t *self_periods(const struct growth_side *side, size_t functions)
{
	const struct pd_hist *h = side->hist;
	uint64_t *self = pd_alloc(functions, sizeof(*self));

	for (size_t n = 0; n < h->rows.count; n++) {
		const struct pd_row *row = &h->rows.items[n];

		if (side->chosen[row->event] && frame_counts(h, row->frame))
			self[side->labels->frames[row->frame] / 2] += row->period;
	}
	return self;
}

void growth_put(struct pd_buffer *out, const struct labels *labels,
		const struct growth_side *before, const struct growth_side *after)
{
	size_t count = labels->all.count, named = 0;
	uint64_t *was = self_periods(before, count), *now = self_periods(after, count);

	for (; named < NAMED; named++) {
		size_t best = count;
		double most = LEAST_POINTS;

		for (size_t n = 0; n < count; n++) {
			double change =
			    percent_of(now[n], after->whole) - percent_of(was[n], before->whole);

			if (change > most) {
				most = change;
				best = n;
			}
		}
		if (best == count)
			break;
		put_text(out, named ? ", " : "Grew most, in points of self share: ");
		put_fitted(out, labels->all.items[best].brief, NAME_WIDTH);
		put_format(out, " %+.2f", most);
		now[best] = 0;
	}
	put_text(out, named ? "." : "No function's self share grew.");
	free(was);
	free(now);
}
