#include "pdprint/model/thread_counts.h"

#include <stdlib.h>

static int compare_counts(const void *left, const void *right)
{
	const struct pd_thread_count *a = left, *b = right;

	if (a->tgid != b->tgid)
		return PD_COMPARE(a->tgid, b->tgid);
	return a->pid != b->pid ? PD_COMPARE(a->pid, b->pid) : PD_COMPARE(a->event, b->event);
}

struct pd_thread_count *thread_counts_sum(const struct pd_hist *h, size_t *count)
{
	size_t given = h->thread_counts.count;
	struct pd_thread_count *sums = pd_alloc(given + 1, sizeof(*sums));

	*count = 0;
	if (!given)
		return sums;
	memcpy(sums, h->thread_counts.items, given * sizeof(*sums));
	qsort(sums, given, sizeof(*sums), compare_counts);
	for (size_t n = 0; n < given; n++) {
		if (*count && compare_counts(&sums[*count - 1], &sums[n]) == 0)
			sums[*count - 1].value += sums[n].value;
		else
			sums[(*count)++] = sums[n];
	}
	return sums;
}
