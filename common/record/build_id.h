/* What identifies a build of a binary. */
#pragma once

#include <stdio.h>

#include "common/record/record.h"

enum { PD_BUILD_ID_MAX = 20, PD_BUILD_ID_TEXT = 2 * PD_BUILD_ID_MAX + 1 };

struct pd_build_id {
	uint8_t bytes[PD_BUILD_ID_MAX]; /* padded with zeros */
	uint8_t size;			/* 0 if there is none */
};

/* Old records pad a short id and omit its size, so sizes are not compared. */
static inline bool pd_build_id_equal(const struct pd_build_id *a, const struct pd_build_id *b)
{
	return memcmp(a->bytes, b->bytes, PD_BUILD_ID_MAX) == 0;
}

static inline const char *pd_build_id_text(const struct pd_build_id *id,
					   char text[PD_BUILD_ID_TEXT])
{
	text[0] = 0;
	for (size_t n = 0; n < id->size; n++)
		snprintf(text + 2 * n, 3, "%02x", id->bytes[n]);
	return text;
}
