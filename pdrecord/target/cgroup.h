/* Finding the cgroup that -G names, and its threads. */
#pragma once

#include "pdrecord/system/id_set.h"

/*
 * The folder of a cgroup that is named as in /proc/PID/cgroup, or by its whole path.  Exits 1 if
 * there is none.  The caller frees it.
 */
char *cgroup_folder(const char *name);

void cgroup_add_threads(struct id_set *threads, const char *folder); /* with those below it */
