#include "pdprint/diff/baseline.h"

#include <stdlib.h>

#include "common/hist/load.h"

void baseline_load(struct pd_hist *h, const char *path, bool force)
{
	struct pd_reader *in = pd_reader_open(path, force);
	struct pd_hist_loader loader = { 0 };
	struct pd_hist next;
	size_t count = 0;

	do {
		for (struct pd_record rec; pd_read(in, &rec);) {
			if (pd_hist_load(&loader, in, &rec, pd_reader_offset(in, &rec), &next) !=
			    PD_HIST_READY)
				continue;
			if (count++)
				pd_hist_free(&next);
			else
				*h = next;
		}
		if (pd_hist_load_end(&loader, in, &next))
			pd_hist_free(&next);
	} while (pd_reader_next(in));
	if (!pd_reader_close(in))
		exit(EXIT_FAILURE);
	if (count != 1 || h->flags & (PD_HIST_SAMPLES | PD_HIST_INTERVAL))
		pd_fail("--diff %s: it holds %s; make one with pdhist -i %s -o BASELINE", path,
			count ? "a series of histograms" : "no histogram", path);
}
