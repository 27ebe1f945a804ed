/* A running process's mappings, from /proc/PID/maps, and the files behind them. */
#pragma once

#include "common/base/memory.h"
#include "common/record/sideband.h"

/* Zero it to begin. */
struct maps {
	int32_t tid;		      /* the thread through which they were read */
	PD_ARRAY(struct pd_mmap) all; /* by address, and named as the kernel's own records are */
};

/* False, with errno, if they cannot be read.  A thread that has exited shows none. */
bool maps_read(struct maps *maps, int32_t pid, int32_t tid);
void maps_free(struct maps *maps);

/*
 * Open the very file that is mapped, not whatever has its name by now.  -1 and errno if we cannot.
 */
int maps_open_file(const struct maps *maps, const struct pd_mmap *map);

bool maps_is_program(const struct maps *maps, const struct pd_mmap *map);
