/* Bounded reading of untrusted bytes.  Read the fields, test `overrun` once, then use them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct pd_cursor {
	const unsigned char *pos, *end;
	bool overrun; /* set by the first read that does not fit, and never cleared */
};

static inline struct pd_cursor pd_cursor_of(const void *data, size_t size)
{
	const unsigned char *pos = data ? data : (const void *)"";
	return (struct pd_cursor){ .pos = pos, .end = pos + size };
}

static inline size_t pd_left(const struct pd_cursor *c)
{
	return (size_t)(c->end - c->pos);
}

/* Claim count items of size bytes (size > 0), unaligned; NULL if they do not fit. */
static inline const void *pd_take(struct pd_cursor *c, uint64_t count, size_t size)
{
	if (count > pd_left(c) / size) { /* count * size could wrap */
		c->overrun = true;
		return NULL;
	}
	c->pos += count * size;
	return c->pos - count * size;
}

/*
 * pd_load16(), pd_load32() and pd_load64() load in host order from any alignment, for bytes whose
 * presence is already known.  pd_u8(), pd_u16(), pd_u32() and pd_u64() take a number, or give 0.
 */
#define PD_READERS(bits)                                                                           \
	static inline uint##bits##_t pd_load##bits(const void *p)                                  \
	{                                                                                          \
		uint##bits##_t v;                                                                  \
		memcpy(&v, p, sizeof(v));                                                          \
		return v;                                                                          \
	}                                                                                          \
	static inline uint##bits##_t pd_u##bits(struct pd_cursor *c)                               \
	{                                                                                          \
		const void *p = pd_take(c, 1, (bits) / 8);                                         \
		return p ? pd_load##bits(p) : 0;                                                   \
	}
PD_READERS(8)
PD_READERS(16)
PD_READERS(32)
PD_READERS(64)

static inline uint64_t pd_varint(struct pd_cursor *c) /* ULEB128 */
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && c->pos < c->end; shift += 7) {
		uint64_t byte = *c->pos++;

		value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	c->overrun = true;
	return 0;
}

/* A NUL-terminated string, lent; "" and an overrun if the NUL is missing. */
static inline const char *pd_cstr(struct pd_cursor *c)
{
	const unsigned char *nul = memchr(c->pos, 0, pd_left(c));
	if (!nul) {
		c->overrun = true;
		return "";
	}
	return pd_take(c, (size_t)(nul - c->pos) + 1, 1);
}

/* A feature's string, lent: a u32 count, then that many bytes with a NUL among them. */
static inline const char *pd_str(struct pd_cursor *c)
{
	uint32_t size = pd_u32(c);
	const char *text = pd_take(c, size, 1);
	if (text && size && memchr(text, 0, size))
		return text;
	c->overrun |= size != 0;
	return "";
}
