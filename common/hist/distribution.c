#include "common/hist/distribution.h"

#include <sys/param.h>

size_t pd_distribution_place(struct pd_distribution *d, uint32_t number, size_t low)
{
	for (size_t high = d->buckets.count; low < high;) {
		size_t middle = (low + high) / 2;

		if (d->buckets.items[middle].number == number)
			return middle;
		if (d->buckets.items[middle].number < number)
			low = middle + 1;
		else
			high = middle;
	}
	if (!d->buckets.items) { /* under --detail, most never get a second */
		d->buckets.items = pd_alloc(1, sizeof(*d->buckets.items));
		d->buckets.capacity = 1;
	}

	struct pd_bucket *last = PD_PUSH(d->buckets), *place = d->buckets.items + low;

	memmove(place + 1, place, (size_t)(last - place) * sizeof(*place));
	*place = (struct pd_bucket){ .number = number };
	return low;
}

void pd_distribution_add(struct pd_distribution *to, const struct pd_distribution *from)
{
	if (!from->buckets.count)
		return;
	to->min = to->buckets.count ? MIN(to->min, from->min) : from->min;
	to->max = MAX(to->max, from->max);
	to->count += from->count;
	to->sum += from->sum;
	for (size_t n = 0, at = 0; n < from->buckets.count; n++) {
		at = pd_distribution_place(to, from->buckets.items[n].number, at);
		to->buckets.items[at].count += from->buckets.items[n].count;
	}
}
