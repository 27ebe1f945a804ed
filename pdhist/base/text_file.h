/*
 * Lines of a text file.  UTF-16, a BOM, CRLF and blank lines are accepted, and the last newline may
 * be missing.
 */
#pragma once

#include <stdbool.h>

#include "common/base/memory.h"

struct text_file { /* zero it to begin, and free(text.data) to end */
	struct pd_buffer text;
	size_t next;
};

/* These go by a text's first bytes.  The second needs all of it, and gives the size of its BOM. */
bool text_is_utf16(const struct pd_buffer *text);
size_t text_to_utf8(struct pd_buffer *text);
char text_newline(const struct pd_buffer *text); /* CR if lines end in that alone, else LF */

/* Read fd to its end, in place of what file held.  False, with errno, if that fails. */
bool text_file_read(struct text_file *file, int fd);
bool text_file_load(struct text_file *file, const char *path);

/* The next line that is not blank, with no space around it, lent by file; NULL at the end. */
char *text_file_line(struct text_file *file);

/*
 * Take a hexadecimal number, with or without 0x, and the space
 * after it.  False if none is there.
 */
bool text_take_hex(char **text, uint64_t *value);
