/* Appending text and numbers to a buffer.  What is used for every cell avoids printf, for speed. */
#pragma once

#include <stdarg.h>

#include "common/base/message.h"

static inline void put_char(struct pd_buffer *b, char c)
{
	*(char *)pd_extend(b, 1) = c;
}

static inline void put_text(struct pd_buffer *b, const char *text)
{
	pd_put(b, text, strlen(text));
}

/* Append a NUL, and lend all of b as a string. */
static inline char *text_end(struct pd_buffer *b)
{
	put_char(b, '\0');
	return (char *)b->data;
}

void put_repeated(struct pd_buffer *b, char c, size_t count);
void put_unsigned(struct pd_buffer *b, uint64_t value);
void put_padded(struct pd_buffer *b, uint64_t value, size_t width, char fill); /* on the left */
void put_signed(struct pd_buffer *b, int64_t value);
void put_hex(struct pd_buffer *b, uint64_t value); /* with no 0x */
void put_seconds(struct pd_buffer *b, uint64_t nanoseconds);
void put_duration(struct pd_buffer *b, uint64_t nanoseconds);	      /* as 1.23 ms */
void put_percent(struct pd_buffer *b, uint64_t part, uint64_t whole); /* as 12.34 */
PD_PRINTF(2) void put_format(struct pd_buffer *b, const char *format, ...);
__attribute__((format(printf, 2, 0))) void put_vformat(struct pd_buffer *b, const char *format,
						       va_list args);

/* Append the text of a number with commas between its thousands, as in 1,234,567.890. */
void put_grouped(struct pd_buffer *b, const char *number);

/* The character at text, whose length pd_utf8_length() gave. */
uint32_t utf8_decode(const unsigned char *text, size_t length);

/* The columns that the UTF-8 text from offset start to the buffer's end takes. */
size_t text_width(const struct pd_buffer *b, size_t start);

/* If that text is wider than width, cut it and end it with mark, which is ASCII or "…". */
void text_cut(struct pd_buffer *b, size_t start, size_t width, const char *mark);

/* Make room for size bytes at offset start, for the caller to fill. */
void *text_open_up(struct pd_buffer *b, size_t start, size_t size);

/* Pad the text from offset start to the buffer's end until it is width columns wide. */
void align_left(struct pd_buffer *b, size_t start, size_t width);
void align_right(struct pd_buffer *b, size_t start, size_t width, char fill);
