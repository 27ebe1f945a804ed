/* Parsing the packets of Arm's Statistical Profiling Extension, which are little-endian. */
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

static inline struct packet packet_payload(struct pd_cursor *c, enum packet_type type,
					   unsigned index, size_t size)
{
	const unsigned char *payload = pd_take(c, 1, size);
	uint64_t value = 0;

	if (!payload) {
		c->pos = c->end;
		return (struct packet){ PACKET_CUT, 0, 0 };
	}
	memcpy(&value, payload, size);
	return (struct packet){ type, index, le64toh(value) };
}

/* Bits 4 and 5 of a header give the size of its payload. */
static inline struct packet packet_of_any_size(struct pd_cursor *c, unsigned header,
					       unsigned high_index)
{
	enum packet_type type = header & 1 ? PACKET_SOURCE : PACKET_EVENTS;

	switch (header >> 4 & 3) {
	case 0:
		return packet_payload(c, type, high_index, 1);
	case 1:
		return packet_payload(c, type, high_index, 2);
	case 2:
		return packet_payload(c, type, high_index, 4);
	default:
		return packet_payload(c, type, high_index, 8);
	}
}

/*
 * Take the next packet; there must be a byte left.  Each branch has a constant size, so that the
 * CPU can predict where the next packet is before it has loaded this one.
 */
static inline struct packet packet_take(struct pd_cursor *c)
{
	unsigned header = pd_u8(c), high_index = 0;

	if (header <= 1)
		return (struct packet){ header ? PACKET_END : PACKET_PADDING, 0, 0 };
	if ((header & 0xfc) == 0x20) { /* extends the index of the next header */
		high_index = (header & 3) << 3;
		header = pd_u8(c);
		if (!header) /* an alignment, which padding follows */
			return (struct packet){ c->overrun ? PACKET_CUT : PACKET_PADDING, 0, 0 };
	}
	if ((header & 0xf8) == 0xb0)
		return packet_payload(c, PACKET_ADDRESS, high_index | (header & 7), 8);
	if ((header & 0xf8) == 0x98)
		return packet_payload(c, PACKET_COUNTER, high_index | (header & 7), 2);
	if (header == 0x71)
		return packet_payload(c, PACKET_TIMESTAMP, high_index, 8);
	if ((header & 0xfc) == 0x64)
		return packet_payload(c, PACKET_CONTEXT, high_index | (header & 3), 4);
	if ((header & 0xfc) == 0x48)
		return packet_payload(c, PACKET_OPERATION, high_index | (header & 3), 1);
	if ((header & 0xce) == 0x42)
		return packet_of_any_size(c, header, high_index);
	return (struct packet){ PACKET_UNKNOWN, 0, 0 };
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
