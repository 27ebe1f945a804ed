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

/* Loads in host order from any alignment, for bytes whose presence is already known. */
static inline uint16_t pd_load16(const void *p)
{
	uint16_t v;
	memcpy(&v, p, sizeof(v));
	return v;
}

static inline uint32_t pd_load32(const void *p)
{
	uint32_t v;
	memcpy(&v, p, sizeof(v));
	return v;
}

static inline uint64_t pd_load64(const void *p)
{
	uint64_t v;
	memcpy(&v, p, sizeof(v));
	return v;
}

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

static inline uint8_t pd_u8(struct pd_cursor *c)
{
	const uint8_t *p = pd_take(c, 1, 1);
	return p ? *p : 0;
}

static inline uint16_t pd_u16(struct pd_cursor *c)
{
	const void *p = pd_take(c, 1, 2);
	return p ? pd_load16(p) : 0;
}

static inline uint32_t pd_u32(struct pd_cursor *c)
{
	const void *p = pd_take(c, 1, 4);
	return p ? pd_load32(p) : 0;
}

static inline uint64_t pd_u64(struct pd_cursor *c)
{
	const void *p = pd_take(c, 1, 8);
	return p ? pd_load64(p) : 0;
}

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
