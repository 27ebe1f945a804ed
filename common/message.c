#include "common/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

int pd_verbosity(int change)
{
	static int level;

	if (change)
		level += change;
	return level;
}

void pd_progress(const char *text)
{
	static bool shown;

	if (text)
		fprintf(stderr, "\r%s: %s\033[K\r", getprogname(), text);
	else if (shown)
		fputs("\r\033[K", stderr);
	if (shown != (text != NULL))
		shown = !shown;
}

size_t pd_utf8_length(const char *text)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *p = (const unsigned char *)text;

	if (*p < 0xc0 || *p >= 0xf8)
		return *p < 0x80;

	size_t length = *p < 0xe0 ? 2 : *p < 0xf0 ? 3 : 4;
	uint32_t code = *p & (0x7fU >> length);

	for (size_t n = 1; n < length; n++) {
		if ((p[n] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (p[n] & 0x3fU);
	}
	return code < least[length] || code > 0x10ffff || code >> 11 == 0xd800 >> 11 ? 0 : length;
}

/* The length of the character at p if it may be shown as it is, else 0. */
static size_t printable_length(const unsigned char *p)
{
	if (*p < 0x80)
		return *p >= ' ' && *p != 0x7f && *p != '\\';

	size_t length = pd_utf8_length((const char *)p);
	bool c1 = length == 2 && p[0] == 0xc2 && p[1] < 0xa0;
	/* U+2028 to U+202E and U+2066 to U+2069 break lines or reorder them. */
	bool layout = length == 3 && p[0] == 0xe2 &&
		      ((p[1] == 0x80 && p[2] >= 0xa8 && p[2] <= 0xae) ||
		       (p[1] == 0x81 && p[2] >= 0xa6 && p[2] <= 0xa9));

	return c1 || layout ? 0 : length;
}

void pd_put_escaped(struct pd_buffer *out, const char *text)
{
	static const char digits[] = "0123456789abcdef";

	for (const unsigned char *p = (const unsigned char *)text;; p++) {
		const unsigned char *start = p;

		for (size_t length; (length = printable_length(p));)
			p += length;
		pd_put(out, start, (size_t)(p - start));
		if (!*p)
			return;
		if (*p == '\t' || *p == '\n' || *p == '\\')
			pd_put(out, *p == '\t' ? "\\t" : *p == '\n' ? "\\n" : "\\\\", 2);
		else
			pd_put(out, (char[]){ '\\', 'x', digits[*p >> 4], digits[*p & 15] }, 4);
	}
}

/* One write per line, so that the stages of a pipeline do not interleave theirs. */
__attribute__((format(printf, 2, 0))) static void say(int error, const char *format, va_list args)
{
	struct pd_buffer line = { 0 };
	char *text;

	pd_progress(NULL);
	if (vasprintf(&text, format, args) < 0) {
		fprintf(stderr, "%s: out of memory\n", getprogname());
		return;
	}
	line.capacity = 4 * strlen(text) + 1; /* so that this cannot fail in turn */
	line.data = malloc(line.capacity);
	if (line.data)
		pd_put_escaped(&line, text);
	fprintf(stderr, "%s: %.*s%s%s\n", getprogname(), (int)line.size,
		line.data ? (char *)line.data : "", error ? ": " : "",
		error ? strerror(error) : "");
	free(line.data);
	free(text);
}

#define SAY(error, format)                                                                         \
	do {                                                                                       \
		va_list args;                                                                      \
		va_start(args, format);                                                            \
		say(error, format, args);                                                          \
		va_end(args);                                                                      \
	} while (0)

void pd_note(const char *format, ...)
{
	if (pd_verbosity(0) > 0)
		SAY(0, format);
}

void pd_warn(const char *format, ...)
{
	if (pd_verbosity(0) >= 0)
		SAY(0, format);
}

void pd_error(const char *format, ...)
{
	SAY(0, format);
}

void pd_fail(const char *format, ...)
{
	SAY(0, format);
	exit(EXIT_FAILURE);
}

void pd_fail_errno(const char *format, ...)
{
	SAY(errno, format);
	exit(EXIT_FAILURE);
}

void pd_misuse(const char *format, ...)
{
	SAY(0, format);
	exit(PD_EXIT_MISUSE);
}
