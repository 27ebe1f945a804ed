/*
 * The files in /sys and /proc that describe the machine.  If PD_SYSROOT is set, they are looked
 * for under that folder.  Every string that is returned is the caller's to free.
 */
#ifndef PDRECORD_MACHINE_H
#define PDRECORD_MACHINE_H

#include <stdio.h>

char *machine_path(const char *path);
FILE *machine_open(const char *path); /* NULL if it cannot be read */
char *machine_line(const char *path); /* the first, with no newline; NULL if there is none */

/* The value on the first "KEY : VALUE" line with that key, or NULL. */
char *machine_field(const char *path, const char *key);

/* The value of the sysctl kernel.NAME. */
long machine_setting(const char *name, long fallback);

#endif
