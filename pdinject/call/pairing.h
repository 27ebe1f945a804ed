/* The rules by which an exit finds its entry, for each way in which calls are recorded. */
#pragma once

#include "pdinject/call/call_time.h"

/* The sample of an entry or an exit.  All of it is borrowed. */
struct hit {
	const struct probe_event *probe_event;
	const struct pd_event *event;
	const struct pd_record *rec;
	struct pd_sample sample;
	struct caller *caller;
};

bool pairing_take(struct call_time *t, const struct hit *hit); /* false if it is malformed */

/* The thread's functions will not return, as it has ended or run another program. */
void pairing_end_functions(struct call_time *t, struct caller *caller);
