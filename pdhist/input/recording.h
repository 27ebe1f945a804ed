/* Reading one recording: each record goes to the machine model or to the aggregator. */
#pragma once

#include "pdhist/merge/report.h"

/* Read to the recording's end, and add its samples, or the histograms that it holds, to report. */
void recording_read(struct pd_reader *in, struct report *report);

/* Read to its end, counting nothing, and leave machine as the recording does. */
void recording_replay(struct pd_reader *in, struct machine *machine);
