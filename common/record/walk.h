/* Going through a record's fields by a layout, to check them or to turn them into host order. */
#pragma once

#include "common/record/cursor.h"

/* Goes through fields, and with `swap` turns each into host order. */
struct pd_walk {
	struct pd_cursor c;
	bool swap;
};

uint64_t pd_walk_field(struct pd_walk *w, size_t size); /* its value */
void pd_walk_words(struct pd_walk *w, uint64_t count);
void pd_walk_attr(struct pd_walk *w, size_t size);

/*
 * A layout has a character for each field:
 *
 *	1 2 4 8		a number of that many bytes
 *	x		8 bytes that stay as they are
 *	s		a u32 size, then that many bytes
 *	(...)		the fields within, as often as the last number before it says
 *	*		u64 to the end
 */
void pd_walk(struct pd_walk *w, const char *layout);
