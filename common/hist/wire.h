/* What loading and saving share.  Internal to common/; pd-stream(5) has the format. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PD_HIST_VERSION = 4 };

/* The fields of each kind of item, in their order on the wire.  Add to the end only. */
struct pd_fields {
	struct pd_field {
		uint16_t offset;
		uint8_t size, limit;
	} fields[32];
	size_t count;
};

extern const struct pd_wire {
	struct pd_fields head, object, frame, event, thread_count, row;
} pd_wire;
