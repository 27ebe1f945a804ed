/*
 * Just enough x86-64 decoding to size a frame and to recognise calls and jumps.  Only a prologue is
 * decoded in order.  The rest is searched for byte patterns, which may also match within other
 * instructions.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct x86_frame {
	uint32_t size;	/* how far the prologue puts sp below the frame pointer; 0 if not known */
	uint32_t slack; /* and by how much more it may, to align it */
	bool fixed;	/* nothing else lowers sp, except for a call's arguments */
};

struct x86_frame x86_frame_of(const unsigned char *function, size_t size);

enum { X86_CALL_MAX = 7 };

struct x86_call { /* both are set if the bytes can be read either way */
	bool direct, indirect;
	int32_t distance; /* from a direct call's end to its target */
};

/* The call that ends where these bytes do, if any. */
struct x86_call x86_call_before(const unsigned char bytes[X86_CALL_MAX]);

enum x86_jump { X86_NO_JUMP, X86_DIRECT_JUMP, X86_INDIRECT_JUMP };

/* The jump at code, which has left > 0 bytes.  A direct one goes to code + *distance. */
enum x86_jump x86_jump_at(const unsigned char *code, size_t left, int64_t *distance);
