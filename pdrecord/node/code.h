/*
 * What a JavaScript frame is running: its function, those inlined there, and their lines.  The
 * collector moves objects, so answers are cached by V8's ids, which are read anew each time.
 */
#pragma once

#include "pdrecord/node/functions.h"

enum code_kind { CODE_NONE, CODE_OTHER, CODE_REGEXP, CODE_BASELINE, CODE_MAGLEV, CODE_TURBOFAN };

struct js_code {
	enum code_kind kind;
	uint64_t object;
	uint32_t offset; /* of the address that was asked for */
};

/* The words of a frame.  Those of its bytecode mean something only if it is interpreted. */
struct js_frame {
	uint64_t pc; /* within an instruction of generated code, or else 0 */
	uint64_t function, bytecode, bytecode_offset;
	bool is_interrupted; /* at pc, which is otherwise within a call */
};

struct js_code_cache { /* zero it to begin */
	struct pd_map streams, sites;
	struct scripts scripts;
	size_t bytes;
};

/* The generated code at pc.  A search in vain is slow. */
struct js_code js_code_at(struct js_code_cache *c, const struct heap *h, uint64_t pc);

/* Whether the code is that of the frame's function. */
bool js_code_runs(const struct heap *h, struct js_code code, const struct js_frame *frame);

/* Announce what naming a frame will read.  Each level reads what the one before has announced. */
enum { JS_ANNOUNCE_LEVELS = 3 };
void js_announce_frame(struct js_code_cache *c, const struct heap *h, const struct js_frame *frame,
		       unsigned level);

/* Add its functions as the next outer frames.  False if it is no JavaScript frame. */
bool js_name_frame(struct js_code_cache *c, const struct heap *h, const struct js_frame *frame,
		   uint64_t anchor, struct named_frames *frames);

void js_code_cache_trim(struct js_code_cache *c); /* between readings, to bound its memory */
void js_code_cache_free(struct js_code_cache *c);
