/* Decompression of sections (zlib, zstd), and of MiniDebugInfo and kernel modules (xz, zstd). */
#pragma once

#include <stdbool.h>

#include "common/base/memory.h"

enum compression { COMPRESSION_NONE, COMPRESSION_ZLIB, COMPRESSION_ZSTD };

/* The input that is left, and the room for output.  Each step of decompression advances both. */
struct stream_buffers {
	unsigned char *in, *out;
	size_t in_left, out_left;
};

enum stream_state { STREAM_CONTINUES, STREAM_ENDED, STREAM_DAMAGED };

/* False unless the input is sound and fills the output exactly. */
bool decompress_all(enum compression compression, struct stream_buffers buffers);

enum { DECOMPRESSED_MAX = 512 << 20, DECOMPRESS_STEP = 1 << 20 };

/* Decompress xz or zstd data into a file in memory.  Returns its descriptor, or -1. */
int decompress_to_memfd(const void *data, size_t size);

/* Append to out.  False if the data is damaged, or expands past DECOMPRESSED_MAX. */
bool decompress_xz(const void *data, size_t size, struct pd_buffer *out);

/*
 * A zlib decompressor that can be copied in mid-stream, so as to resume there later.  It uses
 * ISA-L if pd was built with that, and otherwise zlib, which is slower.
 */
struct inflater *inflater_new(void);
struct inflater *inflater_copy(struct inflater *z);
void inflater_free(struct inflater *z); /* NULL is allowed */

enum { INFLATE_STEP_MAX = 1 << 30 }; /* bytes; both libraries count in 32 bits */

enum stream_state inflater_step(struct inflater *z, struct stream_buffers *buffers);

/* For the inflaters: a step has read up to in, and written up to out. */
static inline void stream_advance(struct stream_buffers *b, unsigned char *in, unsigned char *out)
{
	b->in_left -= (size_t)(in - b->in);
	b->out_left -= (size_t)(out - b->out);
	b->in = in;
	b->out = out;
}
