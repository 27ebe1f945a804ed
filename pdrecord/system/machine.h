/*
 * The files in /sys and /proc that describe the machine.  If PD_SYSROOT is set, they are looked
 * for under that folder.  Every string that is returned is the caller's to free.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "common/base/memory.h"

struct names { /* owns its strings */
	char **items;
	size_t count, capacity;
};

void names_sort(struct names *names); /* and drop repeats */
void names_free(struct names *names);

char *machine_path(const char *path);
FILE *machine_open(const char *path); /* NULL if it cannot be read */
char *machine_line(const char *path); /* the first, with no newline; NULL if there is none */

bool machine_has(const char *path);
void machine_read(const char *path, struct pd_buffer *b);      /* appends what it can */
struct names machine_list(const char *path, const char *glob); /* a folder's entries, sorted */

/* The value on the first "KEY : VALUE" line with that key, or NULL. */
char *machine_field(const char *path, const char *key);

/* The value of the sysctl kernel.NAME. */
long machine_setting(const char *name, long fallback);
