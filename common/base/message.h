/*
 * Lines for standard error, each led by the program's name.  Control characters in them are
 * escaped, so names from a recording may be passed as they are.
 */
#pragma once

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "common/base/utf8.h"

#define PD_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

enum { PD_EXIT_MISUSE = 2 };

int pd_verbosity(int change); /* adds change to it: below 0 under -q, above 0 under -v */

/* If the verbosity is at least level; error is an errno whose text is added, or 0. */
PD_PRINTF(3) void pd_say(int level, int error, const char *format, ...);

#define pd_note(...) pd_say(1, 0, __VA_ARGS__)	      /* only under -v */
#define pd_warn(...) pd_say(0, 0, __VA_ARGS__)	      /* unless -q */
#define pd_error(...) pd_say(INT_MIN, 0, __VA_ARGS__) /* always; the caller goes on, to exit 1 */
#define pd_fail(...) (pd_error(__VA_ARGS__), exit(EXIT_FAILURE))
#define pd_fail_errno(...) (pd_say(INT_MIN, errno, __VA_ARGS__), exit(EXIT_FAILURE))
#define pd_misuse(...) (pd_error(__VA_ARGS__), exit(PD_EXIT_MISUSE))

/* Show a line of progress, which the next message erases; NULL erases it now. */
void pd_progress(const char *text);
