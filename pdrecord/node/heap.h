/*
 * The objects of V8's heap.  A pointer to one has its low bit set, and a small integer is in the
 * high half of a word.  The collector moves an object by copying it, and only then puts the new
 * address in place of the old copy's map.  So following that address always gives a whole object.
 */
#pragma once

#include "pdrecord/node/v8.h"

/* An isolate's heap, during one reading. */
struct heap {
	struct view *memory;
	const struct v8 *v8;
	uint64_t serial;  /* tells the isolate from every other that we have seen */
	uint64_t reading; /* and this the reading, among those that share a cache */
};

struct object {
	uint64_t address; /* without the tag; 0 if there is none */
	int32_t type;
};

struct string_part {
	uint64_t address;
	size_t count;
	size_t width; /* 1 for Latin-1, and 2 for UTF-16 */
};

/* Where a string's characters are. */
struct js_string {
	PD_ARRAY(struct string_part) parts;
	size_t count; /* of all their units */
};

/* What a word points at.  A failure to read is an answer here, so it does not fail the view. */
struct object heap_object(const struct heap *h, uint64_t word);

/* Its address if it has that type, else 0. */
uint64_t heap_object_of(const struct heap *h, uint64_t word, enum v8_entry type);

static inline uint64_t heap_field(const struct heap *h, uint64_t object, enum v8_entry field)
{
	return view_word(h->memory, object + (uint64_t)h->v8->at[field]);
}

/* A word would reach beyond an object that ends with such a field, and perhaps beyond its page. */
static inline uint32_t heap_field32(const struct heap *h, uint64_t object, enum v8_entry field)
{
	return (uint32_t)view_int(h->memory, object + (uint64_t)h->v8->at[field]);
}

static inline int32_t smi_value(uint64_t word)
{
	return (int32_t)(word >> 32);
}

static inline void heap_announce(const struct heap *h, uint64_t word)
{
	enum { USUAL_SIZE = 96 };

	if (word & 1)
		view_announce(h->memory, word - 1, USUAL_SIZE);
}

/* An item of an array of words, or 0 if it has no such. */
uint64_t heap_item(const struct heap *h, uint64_t array, int64_t n);

/* The bytes of an array of them. */
struct remote_bytes {
	uint64_t at, end;
};

struct remote_bytes heap_bytes(const struct heap *h, uint64_t word);

uint64_t heap_next_number(const struct heap *h, struct remote_bytes *bytes); /* a varint */

/* The first `most` units of a string; none if it is no string.  The caller frees the parts. */
struct js_string heap_string(const struct heap *h, uint64_t word, size_t most);

/* A string as UTF-8, cut to the size of a name; or "".  Release it with free(). */
char *heap_text(const struct heap *h, uint64_t word);
