/* A line for each sample of a recording, in the order of the stream. */
#pragma once

#include "common/record/readings.h"
#include "common/stream/reader.h"
#include "pdprint/output/printer.h"

/* For one recording.  Zero it to begin. */
struct samples {
	uint64_t seen;
	PD_ARRAY(char *) names;	     /* escaped, by event index; NULL until needed */
	struct pd_readings readings; /* the last of each counter */
};

void samples_print(struct samples *s, struct printer *p, struct pd_reader *in,
		   const struct pd_record *rec);

/* Warn of samples that belonged to no event, and free s. */
void samples_finish(struct samples *s, const struct pd_reader *in);
