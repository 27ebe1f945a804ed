/* A line's distribution, drawn beneath it with a bar for each doubling of the length. */
#include <inttypes.h>
#include <sys/param.h>

#include "pdprint/table/table.h"

enum { INDENT = 10, TIME_WIDTH = 8, BAR_WIDTH = 36 };

static void put_bound(struct pd_buffer *b, unsigned octave)
{
	size_t start = b->size;

	put_duration(b, octave_start(octave));
	align_right(b, start, TIME_WIDTH, ' ');
}

void latency_bars_print(struct printer *p, const struct pd_distribution *d)
{
	const struct log2_histogram o = latency_octaves(d);
	struct pd_buffer *b = &p->text;

	for (unsigned n = o.first; n <= o.last; n++) {
		put_repeated(b, ' ', INDENT);
		put_bound(b, n);
		put_text(b, " .. ");
		put_bound(b, n + 1);
		put_format(b, " %11" PRIu64 " |", o.counts[n]);
		if (o.counts[n]) /* even one gets a mark, since the rare ones matter most */
			put_repeated(
			    b, '#',
			    1 + (size_t)((BAR_WIDTH - 1) * ((double)o.counts[n] / (double)o.most)));
		printer_end_line(p);
	}
	printer_end_line(p);
}

size_t latency_bars_height(const struct ranking *ranking)
{
	size_t most = 0;

	for (size_t n = 0; n < ranking->distributions.count; n++) {
		const struct log2_histogram o = latency_octaves(&ranking->distributions.items[n]);

		most = MAX(most, o.last - o.first + 2);
	}
	return most;
}
