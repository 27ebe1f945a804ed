/* Copies of binaries in perf's build-id cache, so that a recording outlives them. */
#pragma once

#include "pdinject/build_id/binaries.h"

struct cache {
	const char *folder;
	const char *kallsyms; /* the recorded kernel's listing, or NULL for the running one's */
	bool binaries;	      /* else only that listing is kept */
};

/* Keep the binary, if a file with that id can be found.  A failure costs a warning. */
void cache_add(const struct cache *cache, const struct binary *binary,
	       const struct pd_build_id *id);
