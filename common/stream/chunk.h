/* A counted block of input.  Holding a reference keeps its records in place, with no copy. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PD_CHUNK_SIZE = 1 << 20 };

struct pd_chunk_pool;

struct pd_chunk {
	unsigned char *data;
	size_t size, capacity;
	uint64_t offset; /* of data[0] in the input */
	bool derived;	 /* decompressed or made up, so that offset only says where it came from */
	bool mapped;	 /* from a file, so that its pages can be given back and read again */
	bool paged_out;
	uint32_t references;
	struct pd_chunk_pool *pool;
};

/* Keeps a few freed chunks, so that a steady stream takes no page faults.  Zero it to begin. */
struct pd_chunk_pool {
	struct pd_chunk *spare[8];
	size_t count;
};

struct pd_chunk *pd_chunk_new(struct pd_chunk_pool *pool, size_t capacity); /* empty */

void pd_chunk_release(struct pd_chunk *chunk); /* NULL is allowed */
void pd_chunk_pool_free(struct pd_chunk_pool *pool);

/* NULL if it cannot be mapped. */
struct pd_chunk *pd_chunk_map(struct pd_chunk_pool *pool, int fd, uint64_t offset, size_t size);

static inline struct pd_chunk *pd_chunk_hold(struct pd_chunk *chunk)
{
	chunk->references++;
	return chunk;
}

static inline uint64_t pd_chunk_offset(const struct pd_chunk *chunk, const unsigned char *at)
{
	return chunk->offset + (chunk->derived ? 0 : (uint64_t)(at - chunk->data));
}

/*
 * Take a full chunk out of resident memory, leaving its address as it is.  One that no file
 * backs is appended to *spool, a temporary file that is made when *spool is -1.
 */
void pd_chunk_page_out(struct pd_chunk *chunk, int *spool);
