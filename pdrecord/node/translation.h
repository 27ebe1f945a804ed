/*
 * At each call, optimised code says how to rebuild the interpreter's frames, in a translation. That
 * names every function that is inlined there, as V8's own stack traces do.  Its source positions
 * cannot: Maglev keeps none, and TurboFan leaves some calls with the position of earlier code.
 */
#pragma once

#include "pdrecord/node/heap.h"

enum { TRANSLATED_MAX = 64 };

/* The table of a code's safepoints, which follows its instructions. */
struct safepoints {
	uint64_t address;
	bool is_maglev;
};

struct translated_frame {
	int32_t bytecode_offset;
	int32_t shared, bytecode; /* places among the literals and the protected ones; or -1 */
};

/*
 * The frames at the call that returns to that offset in the code, the outermost first.  Gives their
 * number, or 0 if there is no record.  `data` is the code's DeoptimizationData.
 */
size_t translation_frames(const struct heap *h, struct safepoints table, uint64_t data,
			  uint32_t offset, struct translated_frame frames[TRANSLATED_MAX]);
