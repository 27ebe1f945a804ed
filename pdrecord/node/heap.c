#include "pdrecord/node/heap.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/utf8.h"

enum { NAME_UNITS_MAX = 1024, STRING_DEPTH_MAX = 64, STRING_PARTS_MAX = 1 << 12 };

/* The bits of a string's type. */
enum { SEQUENTIAL, CONS, EXTERNAL, SLICED, THIN = 5, SHAPE = 7, ONE_BYTE = 8, UNCACHED = 16 };
enum { FIRST_NONSTRING = 128 };

/* A weak pointer has its second bit set as well. */
struct object heap_object(const struct heap *h, uint64_t word)
{
	struct view *v = h->memory;
	struct object object = { word & ~UINT64_C(3), 0 };
	bool had_failed = v->failed;

	if (!(word & 1) || word >> 47 || object.address % 8)
		return (struct object){ 0, -1 };
	v->failed = false;

	uint64_t map = view_word(v, object.address);

	if (map && !(map & 1))
		map = view_word(v, object.address = map);

	uint16_t type = map & 1 ? view_short(v, map - 1 + (uint64_t)h->v8->at[V8_MAP_TYPE]) : 0;

	object = v->failed || !(map & 1) ? (struct object){ 0, -1 }
					 : (struct object){ object.address, type };
	v->failed = had_failed;
	return object;
}

uint64_t heap_object_of(const struct heap *h, uint64_t word, enum v8_entry type)
{
	struct object object = heap_object(h, word);

	return object.type == h->v8->at[type] ? object.address : 0;
}

uint64_t heap_item(const struct heap *h, uint64_t array, int64_t n)
{
	return array && n >= 0 && n < smi_value(heap_field(h, array, V8_ARRAY_LENGTH))
		   ? heap_field(h, array + 8 * (uint64_t)n, V8_ARRAY_DATA)
		   : 0;
}

struct remote_bytes heap_bytes(const struct heap *h, uint64_t word)
{
	enum { BYTES_MAX = 4 << 20 };
	uint64_t array = heap_object(h, word).address,
		 at = array + (uint64_t)h->v8->at[V8_ARRAY_DATA];
	int32_t size = array ? smi_value(heap_field(h, array, V8_ARRAY_LENGTH)) : 0;

	return (struct remote_bytes){ at,
				      at + (uint64_t)(size > 0 && size <= BYTES_MAX ? size : 0) };
}

uint64_t heap_next_number(const struct heap *h, struct remote_bytes *bytes)
{
	uint64_t number = 0;

	for (unsigned shift = 0, byte = 0x80; byte & 0x80 && shift < 64; shift += 7) {
		byte = view_byte(h->memory, bytes->at++);
		number |= (uint64_t)(byte & 0x7f) << shift;
	}
	return number;
}

struct string_reader {
	const struct heap *heap;
	struct js_string found;
	size_t parts_left;
};

static void put_units(struct string_reader *r, uint64_t data, bool is_narrow, size_t first,
		      size_t count)
{
	size_t width = is_narrow ? 1 : 2;

	*PD_PUSH(r->found.parts) = (struct string_part){ data + width * first, count, width };
	r->found.count += count;
}

static size_t length_of(const struct heap *h, struct object string)
{
	return string.address && string.type < FIRST_NONSTRING
		   ? heap_field32(h, string.address, V8_STRING_LENGTH)
		   : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): its depth is bounded */
static bool put_string(struct string_reader *r, uint64_t word, size_t first, size_t count,
		       unsigned depth)
{
	const struct heap *h = r->heap;
	struct object string = heap_object(h, word);
	uint64_t at = string.address;

	if (!count)
		return true;
	if (first + count > length_of(h, string) || depth == STRING_DEPTH_MAX || !r->parts_left)
		return false;
	r->parts_left--;
	switch (string.type & SHAPE) {
	case SEQUENTIAL:
		put_units(r, at + (uint64_t)h->v8->at[V8_STRING_DATA], string.type & ONE_BYTE,
			  first, count);
		return true;
	case EXTERNAL: /* the address of its characters follows that of their owner */
		if (!(string.type & UNCACHED))
			put_units(r, heap_field(h, at + 8, V8_EXTERNAL_RESOURCE),
				  string.type & ONE_BYTE, first, count);
		return !(string.type & UNCACHED);
	case THIN:
		return put_string(r, heap_field(h, at, V8_THIN_ACTUAL), first, count, depth + 1);
	case SLICED:
		return put_string(r, heap_field(h, at, V8_SLICE_PARENT),
				  first + (uint32_t)smi_value(heap_field(h, at, V8_SLICE_OFFSET)),
				  count, depth + 1);
	case CONS: {
		uint64_t left = heap_field(h, at, V8_CONS_FIRST);
		size_t size = length_of(h, heap_object(h, left));
		size_t taken = first < size ? MIN(count, size - first) : 0;

		return put_string(r, left, first, taken, depth + 1) &&
		       put_string(r, heap_field(h, at, V8_CONS_SECOND), MAX(first, size) - size,
				  count - taken, depth + 1);
	}
	default:
		return false;
	}
}

struct js_string heap_string(const struct heap *h, uint64_t word, size_t most)
{
	struct string_reader r = { h, .parts_left = STRING_PARTS_MAX };

	if (!put_string(&r, word, 0, MIN(length_of(h, heap_object(h, word)), most), 0))
		r.found.parts.count = r.found.count = 0;
	return r.found;
}

char *heap_text(const struct heap *h, uint64_t word)
{
	struct js_string string = heap_string(h, word, NAME_UNITS_MAX);
	struct pd_buffer text = { 0 };
	uint16_t units[NAME_UNITS_MAX];
	size_t count = 0;

	for (size_t p = 0; p < string.parts.count; p++) {
		struct string_part part = string.parts.items[p];

		for (size_t n = 0; n < part.count; n++)
			units[count++] = part.width == 1
					     ? view_byte(h->memory, part.address + n)
					     : view_short(h->memory, part.address + 2 * n);
	}
	pd_put_utf16(&text, units, count);
	pd_put(&text, "", 1);
	free(string.parts.items);
	return (char *)text.data;
}
