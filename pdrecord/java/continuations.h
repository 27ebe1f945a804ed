/*
 * The frames that a running virtual thread has left in the heap.  When it yields, its frames are
 * frozen into a chain of StackChunks.  They are thawed only a few at a time, and the last of those
 * returns to a barrier, which thaws the next.
 */
#pragma once

#include "pdrecord/java/walk.h"

/* Fill in vm->continuations, if the VM has any.  False if it has not loaded their classes yet. */
bool java_locate_continuations(struct view *v, struct jvm *vm);

/*
 * Add the frames beyond the barrier that is returned to with that stack pointer, and give the
 * carrier's frame that follows them.  Its pc is 0, and none are added, if they are not certain.
 */
struct frame_registers java_add_frozen_frames(struct java_walk *w, uint64_t sp, uint64_t anchor);
