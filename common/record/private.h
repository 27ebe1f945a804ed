/*
 * pd's private records that have a time, and so keep their place among the kernel's.  Their fixed
 * fields are followed by ULEB128 numbers and plain bytes, which are the same in either byte order.
 * pd-stream(5) says what each kind holds.
 */
#pragma once

#include "common/record/record.h"

enum pd_private_kind {
	PD_PRIVATE_FIRST = 0x70640100, /* as the first word of an EVENT_UPDATE record */
	PD_PRIVATE_CLOCK = PD_PRIVATE_FIRST,
	PD_PRIVATE_LOSSES,
	PD_PRIVATE_NAMED_FRAMES, /* the older form of PD_PRIVATE_FRAMES */
	PD_PRIVATE_STACK,
	PD_PRIVATE_PAUSE,
	PD_PRIVATE_FLAGS,
	PD_PRIVATE_PERF_MAP,
	PD_PRIVATE_READER,
	PD_PRIVATE_FUNCTION,
	PD_PRIVATE_FRAMES,
	PD_PRIVATE_RUNTIMES,
	PD_PRIVATE_WAITING,
	PD_PRIVATE_LAST = 0x706401ff,
};

enum { PD_PRIVATE_TIME_AT = 24, PD_PRIVATE_SIZE = 40 /* of the header and the fixed fields */ };

struct pd_private {
	enum pd_private_kind kind;
	uint64_t time;
	int32_t pid, tid;      /* of the thread that it is about, or 0 */
	struct pd_cursor data; /* with up to 7 zeros after it */
};

static inline bool pd_is_private(const struct pd_record *rec)
{
	return rec->type == PD_RECORD_EVENT_UPDATE && rec->size >= PD_PRIVATE_SIZE &&
	       pd_load64(rec->data + PD_HEADER_SIZE) - PD_PRIVATE_FIRST <=
		   PD_PRIVATE_LAST - PD_PRIVATE_FIRST;
}

/*
 * Whether a reading at `time` belongs to a sample.  A reading comes 1 ns before its sample, or
 * within its wait.  `start` and `end` are those of the wait, or else both the sample's time.
 */
static inline bool pd_private_belongs(uint64_t time, uint64_t start, uint64_t end)
{
	return time + 1 >= start && time < end;
}

/* False if rec is no private record. */
bool pd_parse_private(const struct pd_record *rec, struct pd_private *priv);

/* As pd_record_begin() and pd_record_end(); the data is what the caller appends in between. */
size_t pd_private_begin(struct pd_buffer *b, const struct pd_private *priv);
struct pd_record pd_private_end(struct pd_buffer *b, size_t start);
