/* Validating and writing UTF-8, and escaping untrusted text. */
#pragma once

#include <stdbool.h>

#include "common/base/memory.h"

/* The length of the valid UTF-8 character at text, or 0 if there is none. */
size_t pd_utf8_length(const char *text);

/* Append as UTF-8.  iconv(3) would have to load a module, which a static program cannot. */
void pd_put_character(struct pd_buffer *out, uint32_t character);
void pd_put_utf16(struct pd_buffer *out, const uint16_t *units, size_t count);

/*
 * Append text so that it is safe on a terminal and within one line: \t, \n, \\, and \xNN for
 * other control characters (C1 and bidirectional overrides too) and bytes that are not UTF-8.
 */
void pd_put_escaped(struct pd_buffer *out, const char *text);
