/* Where a binary's separate debug file may be installed. */
#pragma once

#include "common/record/build_id.h"

enum { PD_DEBUG_PATHS_MAX = 6 };

struct pd_debug_paths {
	char *items[PD_DEBUG_PATHS_MAX]; /* for the caller to free, each of them */
	size_t count;
};

/*
 * The paths under root ("" for none) to try for the binary at path, in order: first those of the
 * name in its .gnu_debuglink, unless link is NULL, and then, if it has a build-id, those in
 * /usr/lib/debug.  The caller must check that a file there is of the same build.
 */
struct pd_debug_paths pd_debug_paths(const char *root, const char *path, const char *link,
				     const struct pd_build_id *id);
