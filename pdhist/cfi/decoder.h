/* A cursor for the numbers in call frame information (CFI), in either byte order. */
#pragma once

#include "common/record/cursor.h"

struct decoder {
	struct pd_cursor c;
	uint64_t origin; /* origin + c.pos is the address at which those bytes are loaded */
	uint8_t word_size;
	bool big_endian;
	bool is_dwarf64; /* the offsets in this entry have 64 bits */
};

enum { ENCODING_FORM = 0x0f }; /* the bits of a DW_EH_PE code that give the format */

static inline uint64_t decoder_address(const struct decoder *d)
{
	return d->origin + (uintptr_t)d->c.pos;
}

static inline uint64_t decode_fixed(struct decoder *d, size_t size)
{
	const unsigned char *p = pd_take(&d->c, 1, size);
	uint64_t value = 0;

	for (size_t n = 0; p && n < size; n++)
		value = value << 8 | p[d->big_endian ? n : size - 1 - n];
	return value;
}

static inline uint64_t decode_leb128(struct decoder *d, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint64_t byte = pd_u8(&d->c);

		value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return is_signed && byte & 0x40 && shift < 57
				   ? value | UINT64_MAX << (shift + 7)
				   : value;
	}
	d->c.overrun = true;
	return 0;
}

static inline uint64_t decode_unsigned(struct decoder *d)
{
	return decode_leb128(d, false);
}

static inline uint64_t decode_signed(struct decoder *d)
{
	return decode_leb128(d, true);
}

/* Read a signed number of that size. */
static inline uint64_t decode_extended(struct decoder *d, size_t size)
{
	uint64_t sign = UINT64_C(1) << (8 * size - 1);

	return (decode_fixed(d, size) ^ sign) - sign;
}

/*
 * Read a pointer by its DW_EH_PE code.  Only absolute and pc-relative pointers are supported; any
 * other kind sets `overrun`.
 */
static inline uint64_t decode_pointer(struct decoder *d, unsigned encoding)
{
	enum { LEB128 = 1, SIZE = 7, SIGNED = 8, FROM_HERE = 0x10 };
	unsigned code = encoding & SIZE;
	size_t size = code ? (size_t)1 << (code - 1) : d->word_size;
	uint64_t here = encoding & FROM_HERE ? decoder_address(d) : 0;

	if (encoding & ~(unsigned)(FROM_HERE | ENCODING_FORM) || size > 8) {
		d->c.overrun = true;
		return 0;
	}

	uint64_t value = here + (code == LEB128	     ? decode_leb128(d, encoding & SIGNED)
				 : encoding & SIGNED ? decode_extended(d, size)
						     : decode_fixed(d, size));

	return d->word_size == 4 ? (uint32_t)value : value;
}
