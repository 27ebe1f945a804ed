/* A window on bytes that come from a file, a pipe or a zstd stream.  */
#pragma once

#include <zstd.h>

#include "common/stream/chunk.h"

struct pd_source {
	unsigned char *pos, *end; /* the bytes at hand; writable unless chunk is mapped */
	struct pd_chunk *chunk;
	uint64_t offset;   /* of end */
	const char *error; /* why no more will come, if it is not the plain end */
	struct pd_chunk_pool *pool;

	int fd;		/* owned, or -1 */
	bool seekable;	/* a regular file, of which: */
	bool may_map;	/* the caller will not write to the bytes */
	uint64_t limit; /* the offset at which to stop */
	uint64_t file_size;

	ZSTD_DCtx *zstd;
	ZSTD_inBuffer packed;	/* lent by the caller, or by feed */
	struct pd_source *feed; /* where a whole .zst file comes from */
	bool in_frame, more_inside;
	uint64_t packed_total;
};

void pd_source_open(struct pd_source *s, struct pd_chunk_pool *pool, int fd);
void pd_source_close(struct pd_source *s);

/* From here on, give what the rest of s expands to. */
void pd_source_unzip(struct pd_source *s);

/* Lend a source without a descriptor the next part of its zstd stream. */
void pd_source_supply(struct pd_source *s, const void *data, size_t size);

/* Try to have size bytes at hand, in one piece.  May move the window, and block on a pipe. */
bool pd_source_fill(struct pd_source *s, size_t size);

bool pd_source_ready(const struct pd_source *s, int milliseconds); /* filling would not block */
void pd_source_spool(struct pd_source *s);			   /* make it seekable */
void pd_source_seek(struct pd_source *s, uint64_t offset, uint64_t limit);

static inline size_t pd_source_left(const struct pd_source *s)
{
	return (size_t)(s->end - s->pos);
}

static inline uint64_t pd_source_tell(const struct pd_source *s)
{
	return s->offset - pd_source_left(s);
}
