#include "common/record/walk.h"

#include <byteswap.h>
#include <linux/perf_event.h>

uint64_t pd_walk_field(struct pd_walk *w, size_t size)
{
	unsigned char *p = (unsigned char *)pd_take(&w->c, 1, size);

	if (!p)
		return 0;
	if (w->swap && size == 8)
		memcpy(p, &(uint64_t){ bswap_64(pd_load64(p)) }, 8);
	else if (w->swap && size == 4)
		memcpy(p, &(uint32_t){ bswap_32(pd_load32(p)) }, 4);
	else if (w->swap && size == 2)
		memcpy(p, &(uint16_t){ bswap_16(pd_load16(p)) }, 2);
	return size == 8 ? pd_load64(p) : size == 4 ? pd_load32(p) : size == 2 ? pd_load16(p) : *p;
}

void pd_walk_words(struct pd_walk *w, uint64_t count)
{
	for (; count && !w->c.overrun; count--)
		pd_walk_field(w, 8);
}

/* Walks up to the closing parenthesis, and returns its place.  Layouts nest twice at most. */
static const char *walk_group(struct pd_walk *w, const char *layout)
{
	uint64_t count = 0;

	for (; *layout && *layout != ')'; layout++) {
		if (*layout == '(') {
			const char *close =
			    walk_group(&(struct pd_walk){ .c = pd_cursor_of(NULL, 0) }, layout + 1);

			for (; count && !w->c.overrun; count--)
				walk_group(w, layout + 1);
			layout = close;
		} else if (*layout == '*') {
			pd_walk_words(w, pd_left(&w->c) / 8);
		} else if (*layout == 's' || *layout == 'x') {
			pd_take(&w->c, *layout == 'x' ? 8 : pd_walk_field(w, 4), 1);
		} else {
			count = pd_walk_field(w, (size_t)(*layout - '0'));
		}
	}
	return layout;
}

void pd_walk(struct pd_walk *w, const char *layout)
{
	walk_group(w, layout);
}

/* Compilers fill bit-fields from opposite ends, but keep each field's own bits in order. */
static void swap_attr_flags(unsigned char *bytes)
{
	enum { FLAGS = offsetof(struct perf_event_attr, read_format) + 8 };
	struct perf_event_attr attr = { 0 };
	unsigned char *flags = (unsigned char *)&attr + FLAGS;

	for (size_t n = 0; n < 64; n++)
		flags[n / 8] |= (unsigned char)((bytes[FLAGS + n / 8] >> n % 8 & 1) << (7 - n % 8));
	attr.precise_ip = (attr.precise_ip >> 1 | attr.precise_ip << 1) & 3;
	memcpy(bytes + FLAGS, flags, 8);
}

void pd_walk_attr(struct pd_walk *w, size_t size)
{
	unsigned char *attr = (unsigned char *)pd_take(&w->c, size, 1);
	struct pd_walk fields = { .c = pd_cursor_of(attr, size), .swap = true };

	if (!attr || !w->swap || size < PERF_ATTR_SIZE_VER0)
		return;
	pd_walk(&fields, "448888x44888844842244*");
	swap_attr_flags(attr);
}
