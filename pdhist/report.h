/* The output: the sum of all inputs' histograms, under the header of the first. */
#ifndef PDHIST_REPORT_H
#define PDHIST_REPORT_H

#include "common/writer.h"
#include "pdhist/options.h"

struct report { /* set opt and out, and zero the rest */
	const struct options *opt;
	struct pd_writer *out;
	struct keys keys; /* from --sort, or else those of the first input */
	char *host;	  /* of the header that was written; NULL until then */
	struct pd_hist total;
	bool begun, failed;
};

/*
 * Add hist, which came from the recording that in is at, and free it.  `counted` says that it was
 * made here rather than loaded, so that it can become the total as it is.
 */
void report_add(struct report *report, const struct pd_reader *in, struct pd_hist *hist,
		bool counted);

/* Write the sum, and free all but out.  False if an input had to be left out. */
bool report_finish(struct report *report);

#endif
