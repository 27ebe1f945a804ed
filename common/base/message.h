/*
 * Lines for standard error, each led by the program's name.  Control characters in them are
 * escaped, so names from a recording may be passed as they are.
 */
#pragma once

#include <stddef.h>

#include "common/base/utf8.h"

#define PD_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

enum { PD_EXIT_MISUSE = 2 };

int pd_verbosity(int change); /* adds change to it: below 0 under -q, above 0 under -v */

PD_PRINTF(1) void pd_note(const char *format, ...);  /* only under -v */
PD_PRINTF(1) void pd_warn(const char *format, ...);  /* unless -q */
PD_PRINTF(1) void pd_error(const char *format, ...); /* always; the caller goes on, to exit 1 */
PD_PRINTF(1) _Noreturn void pd_fail(const char *format, ...);	    /* exits 1 */
PD_PRINTF(1) _Noreturn void pd_fail_errno(const char *format, ...); /* adds errno's text */
PD_PRINTF(1) _Noreturn void pd_misuse(const char *format, ...);	    /* exits 2 */

/* Show a line of progress, which the next message erases; NULL erases it now. */
void pd_progress(const char *text);
