/*
 * A slice's width is a power of two times the narrowest, and it starts at a multiple of that.  So
 * each lies within one of any wider size, and the result does not depend on the order of the rows.
 */
#include "pdhist/merge/time_slices.h"

#include <sys/param.h>

#include "pdhist/base/rows.h"

enum { NARROWEST = 125000 }; /* nanoseconds, so that the wider ones are round numbers */

void time_slices_widen(struct pd_hist *h, uint64_t least)
{
	if (h->slice && h->slice >= least)
		return;
	for (h->slice = NARROWEST; h->slice < least && h->slice <= UINT64_MAX / 2;)
		h->slice *= 2;
	for (size_t n = 0; n < h->rows.count; n++)
		h->rows.items[n].time -= h->rows.items[n].time % h->slice;
	rows_reindex(h);
}

void time_slices_shift(struct time_slices *s, struct pd_hist *h, uint64_t shift)
{
	h->epoch -= shift;
	h->start += shift;
	h->end += shift;
	if (!h->slice)
		return;
	shift += h->slice / 2;
	shift -= shift % h->slice;
	s->first += shift;
	s->last += shift;
	for (size_t n = 0; n < h->rows.count; n++)
		h->rows.items[n].time += shift;

	uint64_t width = h->slice;

	h->slice = 0; /* so that the rows are indexed anew */
	time_slices_widen(h, width);
}

/* Widen the slices until they can hold that span too.  Returns their width. */
static uint64_t take_in(struct time_slices *s, struct pd_hist *h, uint64_t begin, uint64_t end)
{
	uint64_t width = h->slice ? h->slice : NARROWEST;

	*s = (struct time_slices){ s->any ? MIN(s->first, begin) : begin, MAX(s->last, end), true };
	while (s->last / width - s->first / width >= SLICES_MAX)
		width *= 2;
	time_slices_widen(h, width);
	return width;
}

void time_slices_queue(struct time_slices *s, struct pd_hist *h, struct pd_row *row)
{
	row->time -= row->time % take_in(s, h, row->time, row->time);
	rows_queue(h, row);
}

uint32_t time_slices_add(struct time_slices *s, struct pd_hist *h, struct pd_row row,
			 uint64_t begin)
{
	uint64_t end = row.time, width = take_in(s, h, begin, end);

	for (uint64_t last = end - end % width; begin < last;) {
		struct pd_row part = row;

		part.time = begin - begin % width;
		part.period = part.time + width - begin;
		part.samples = 0;
		row.period -= part.period;
		begin += part.period;
		pd_hist_row(h, &part);
	}
	row.time = end - end % width;
	return pd_hist_row(h, &row);
}
