/* An event's attributes in words. */
#pragma once

#include "common/record/meta.h"

/* Append "type = 1 (SOFTWARE), config = ...", unescaped; with all, every field that is not 0. */
void attr_describe(const struct pd_meta *meta, const struct perf_event_attr *attr, bool all,
		   struct pd_buffer *out);
