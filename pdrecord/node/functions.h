/*
 * The names, files and lines of JavaScript's functions.  V8 gives a place in a script as a count of
 * characters, so the ends of each script's lines are found once, and cached by the script's id.
 */
#pragma once

#include "common/base/map.h"
#include "pdrecord/node/heap.h"

#define JS_DSO "[js]"

struct scripts { /* zero it to begin */
	struct pd_map lines;
	size_t bytes;
};

/* These take and give addresses of objects, or 0.  `shared` is a SharedFunctionInfo. */
uint64_t js_shared_of(const struct heap *h, uint64_t function_word);
uint64_t js_script_of(const struct heap *h, uint64_t shared); /* a builtin has none */

/* It tells a function with a script from all others, wherever the collector has put them. */
uint64_t js_function_id(const struct heap *h, uint64_t shared, uint64_t script);

/*
 * Add a function as the next outer frame.  `position` is in its script, or negative if unknown.  A
 * builtin that has no name is left out, and so is the wrapper that calls WebAssembly.
 */
void js_name_function(struct scripts *scripts, const struct heap *h, uint64_t shared,
		      int32_t position, struct named_frames *frames);

void scripts_free(struct scripts *scripts); /* they may then be used again */
