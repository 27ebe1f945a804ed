/*
 * The parts of a thread's stacks that lie beyond a sample's dump, as private records hold them.  A
 * reading is a list of runs by rising address, in one private record or several.  It names the
 * reading that it builds on, so that a reader which lacks that one knows it, and uses neither.
 */
#pragma once

#include "common/record/private.h"

enum { PD_DEEP_BYTES_MAX = 8 << 20 }; /* in one reading */

struct pd_deep_head {
	uint64_t sp;   /* of the sample */
	uint64_t base; /* the time of the thread's reading that this builds on, or 0 */
	uint64_t part; /* which of the reading's private records this is, from 0 */
};

/* A record's last run has the size 0.  It is `kept` if the reading goes on in another record. */
struct pd_deep_run {
	uint64_t address, size;
	bool kept;		    /* it is as in the base, where it is whole runs; or else: */
	const unsigned char *bytes; /* in the payloads' byte order */
};

/* Of a goroutine that has called C, a reading has the stack and the descriptor's first bytes. */
enum { PD_GO_STACK_TOP = 8, PD_GO_PARKED_SP = 56, PD_GO_HEAD_SIZE = 64 };

/* Whether the call that left from sp is the one in progress.  Go may count a frame record in. */
static inline bool pd_go_is_parked_at(uint64_t parked, uint64_t sp)
{
	return parked - sp <= 16;
}

static inline void pd_put_deep_head(struct pd_buffer *b, struct pd_deep_head head)
{
	pd_put_varint(b, head.sp);
	pd_put_varint(b, head.base);
	pd_put_varint(b, head.part);
}

static inline void pd_put_deep_run(struct pd_buffer *b, struct pd_deep_run run)
{
	pd_put_varint(b, 2 * run.size + run.kept);
	if (run.size)
		pd_put_varint(b, run.address);
	if (!run.kept)
		pd_put(b, run.bytes, (size_t)run.size);
}
