/* Untrusted text. */
#pragma once

#include <stdbool.h>

#include "common/base/memory.h"

/* The length of the valid UTF-8 character at text, or 0 if there is none. */
size_t pd_utf8_length(const char *text);

/*
 * Append text so that it is safe on a terminal and within one line: \t, \n, \\, and \xNN for
 * other control characters (C1 and bidirectional overrides too) and bytes that are not UTF-8.
 */
void pd_put_escaped(struct pd_buffer *out, const char *text);
