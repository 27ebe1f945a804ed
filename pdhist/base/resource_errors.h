/*
 * Exit when a file cannot be opened for lack of descriptors or memory.  Otherwise that file would
 * be reported as missing or damaged.
 */
#pragma once

/* Return fd, the result of opening path, but exit if that has failed from a shortage. */
int resource_error_checked(int fd, const char *path);

void resource_error_check(int error, const char *path); /* the same for an errno */

int resource_error_open(const char *path); /* pd_open_regular() with that check */
