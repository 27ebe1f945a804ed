#include "common/base/message.h"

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
