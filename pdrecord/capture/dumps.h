/* Stack dumps, cut to the part that unwinding can use. */
#pragma once

#include "common/record/sample.h"

/* Append one of the kernel's records.  If it is a sample of event with a dump, that is cut. */
void dumps_put_trimmed(const struct pd_event *event, const struct pd_record *rec,
		       struct pd_buffer *records);
