/* The packets of Arm's Statistical Profiling Extension.  All is little-endian. */
#pragma once

#include <endian.h>

#include "common/record/record.h"

enum packet_type {
	PACKET_PADDING,
	PACKET_END,
	PACKET_TIMESTAMP, /* also ends a record */
	PACKET_EVENTS,
	PACKET_SOURCE,
	PACKET_CONTEXT,
	PACKET_OPERATION,
	PACKET_ADDRESS,
	PACKET_COUNTER,
	PACKET_UNKNOWN, /* one byte is taken */
	PACKET_CUT,	/* the rest is taken */
};

/* The indexes of addresses, counters and operations. */
enum { ADDRESS_PC, ADDRESS_TARGET, ADDRESS_DATA, ADDRESS_PHYSICAL };
enum { COUNTER_TOTAL, COUNTER_ISSUE, COUNTER_TRANSLATION };
enum { CLASS_OTHER, CLASS_MEMORY, CLASS_BRANCH };

enum spe_event {
	EVENT_L1_ACCESS = 1 << 2,
	EVENT_L1_MISS = 1 << 3,
	EVENT_TLB_ACCESS = 1 << 4,
	EVENT_TLB_MISS = 1 << 5,
	EVENT_MISPREDICTED = 1 << 7,
	EVENT_LLC_ACCESS = 1 << 8,
	EVENT_LLC_MISS = 1 << 9,
	EVENT_REMOTE = 1 << 10,
};

struct packet {
	enum packet_type type;
	unsigned index;
	uint64_t value;
};

static inline struct packet packet_of_header(unsigned header)
{
	if (header == 0x71)
		return (struct packet){ PACKET_TIMESTAMP, 0, 0 };
	if ((header & 0xf8) == 0xb0)
		return (struct packet){ PACKET_ADDRESS, header & 7, 0 };
	if ((header & 0xf8) == 0x98)
		return (struct packet){ PACKET_COUNTER, header & 7, 0 };
	if ((header & 0xfc) == 0x64)
		return (struct packet){ PACKET_CONTEXT, header & 3, 0 };
	if ((header & 0xfc) == 0x48)
		return (struct packet){ PACKET_OPERATION, header & 3, 0 };
	if ((header & 0xce) == 0x42)
		return (struct packet){ header & 1 ? PACKET_SOURCE : PACKET_EVENTS, 0, 0 };
	return (struct packet){ PACKET_UNKNOWN, 0, 0 };
}

/* There must be a byte left.  Bits 4 and 5 of a header give the size of its payload. */
static inline struct packet packet_take(struct pd_cursor *c)
{
	unsigned header = pd_u8(c), high_index = 0;

	if (header <= 1)
		return (struct packet){ header ? PACKET_END : PACKET_PADDING, 0, 0 };
	if ((header & 0xfc) == 0x20) { /* extends the index of the next header */
		high_index = (header & 3) << 3;
		header = pd_u8(c);
		if (!header && !c->overrun) /* an alignment, which padding follows */
			return (struct packet){ PACKET_PADDING, 0, 0 };
	}

	struct packet packet = packet_of_header(header);

	if (packet.type == PACKET_UNKNOWN && !c->overrun)
		return packet;

	size_t size = (size_t)1 << (header >> 4 & 3);
	const unsigned char *payload = pd_take(c, 1, size);

	if (!payload || c->overrun) {
		c->pos = c->end;
		return (struct packet){ PACKET_CUT, 0, 0 };
	}
	packet.index |= high_index;
	if (c->end - payload >= 8)
		packet.value = le64toh(pd_load64(payload)) & UINT64_MAX >> (64 - 8 * size);
	else
		while (size--)
			packet.value = packet.value << 8 | payload[size];
	return packet;
}

/* The top byte holds a privilege level or a tag, and bit 55 says which half of memory is meant. */
static inline uint64_t packet_address(uint64_t value)
{
	const uint64_t top = UINT64_C(0xff) << 56;

	return value >> 55 & 1 ? value | top : value & ~top;
}

static inline unsigned packet_level(uint64_t value)
{
	return value >> 61 & 3;
}
