/*
 * The Maglev compiler keeps no source positions.  But at each call it says how to rebuild the
 * interpreter's frames, in a translation, and that names every function that is inlined there.
 */
#pragma once

#include "pdrecord/node/heap.h"

enum { TRANSLATED_MAX = 64 };

struct translated_frame {
	int32_t bytecode_offset;
	int32_t shared, bytecode; /* places among the literals and the protected ones; or -1 */
};

/*
 * The frames at the call that returns to that offset in the code, the outermost first.  Gives their
 * number, or 0 if there is no record.  `data` is the code's DeoptimizationData.
 */
size_t maglev_frames(const struct heap *h, uint64_t code_end, uint64_t data, uint32_t offset,
		     struct translated_frame frames[TRANSLATED_MAX]);
