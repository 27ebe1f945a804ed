/* Running another program.  It is looked for in PATH, and no shell reads its arguments. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* In place of a descriptor: the child shares ours, or gets /dev/null. */
enum { PD_CHILD_INHERIT = -1, PD_CHILD_NULL = -2 };

/*
 * Start argv with fds as its standard input, output and error.  Returns 0 or an errno.  The caller
 * waits for the child.
 */
int pd_child_start(const char *const argv[], const int fds[3], pid_t *pid);

struct pd_child_result {
	char *output; /* NULL unless it exited 0; ends with a NUL, and the caller frees it */
	size_t size;  /* without that NUL */
	int error;    /* an errno if the child could not be started, or else 0 */
};

/* Run argv to its end, with no input, and collect its standard output. */
struct pd_child_result pd_child_run(const char *const argv[], bool show_stderr);
