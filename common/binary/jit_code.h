/* Code that a runtime generates, and the perf map in which it may name that. */
#pragma once

#include "common/record/sideband.h"

/* What a runtime was started with.  These are bits on the wire. */
enum pd_runtime_flag { PD_HAS_PERF_MAP = 1 << 0, PD_HAS_FRAME_POINTERS = 1 << 1 };

unsigned pd_runtime_flags(const void *words, size_t size); /* of a command line or environment */

bool pd_mmap_is_generated(const struct pd_mmap *mmap);

/* What pdinject --cache calls its copy of one process's map.  All zeros is none. */
struct pd_map_id {
	uint64_t words[2];
};

char *pd_cached_map_path(const char *cache, struct pd_map_id id); /* the caller frees it */

/* The number in the name of a live process's map, which differs in a pid namespace. */
long pd_inner_pid(int32_t pid);

enum pd_presence { PD_GONE, PD_PRESENT, PD_REPLACED };

/* Whether the process with that pid is still the one that mapped that address. */
enum pd_presence pd_process_presence(int32_t pid, uint64_t address);
