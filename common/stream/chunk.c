#include "common/stream/chunk.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/io.h"
#include "common/base/message.h"

struct pd_chunk *pd_chunk_new(struct pd_chunk_pool *pool, size_t capacity)
{
	struct pd_chunk *chunk;

	capacity = (capacity + PD_CHUNK_SIZE - 1) / PD_CHUNK_SIZE * PD_CHUNK_SIZE;
	if (capacity == PD_CHUNK_SIZE && pool->count) {
		chunk = pool->spare[--pool->count];
	} else { /* whole pages of its own, so that a file can be mapped over them */
		chunk = pd_alloc(1, sizeof(*chunk));
		chunk->data = mmap(NULL, capacity, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (chunk->data == MAP_FAILED)
			pd_fail("out of memory");
	}
	*chunk = (struct pd_chunk){
		.data = chunk->data, .capacity = capacity, .references = 1, .pool = pool
	};
	return chunk;
}

struct pd_chunk *pd_chunk_map(struct pd_chunk_pool *pool, int fd, uint64_t offset, size_t size)
{
	void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, (off_t)offset);

	if (data == MAP_FAILED)
		return NULL;

	struct pd_chunk *chunk = pd_alloc(1, sizeof(*chunk));

	*chunk = (struct pd_chunk){ .data = data,
				    .size = size,
				    .capacity = size,
				    .offset = offset,
				    .mapped = true,
				    .references = 1,
				    .pool = pool };
	return chunk;
}

static void destroy(struct pd_chunk *chunk)
{
	munmap(chunk->data, chunk->capacity);
	free(chunk);
}

void pd_chunk_release(struct pd_chunk *chunk)
{
	if (!chunk || --chunk->references)
		return;
	if (!chunk->mapped && chunk->capacity == PD_CHUNK_SIZE &&
	    chunk->pool->count < sizeof(chunk->pool->spare) / sizeof(void *))
		chunk->pool->spare[chunk->pool->count++] = chunk;
	else
		destroy(chunk);
}

void pd_chunk_pool_free(struct pd_chunk_pool *pool)
{
	while (pool->count)
		destroy(pool->spare[--pool->count]);
}

void pd_chunk_page_out(struct pd_chunk *chunk, int *spool)
{
	if (chunk->paged_out)
		return;
	chunk->paged_out = true;
	if (chunk->mapped) {
		madvise(chunk->data, chunk->capacity, MADV_DONTNEED);
		return;
	}
	if (*spool < 0)
		*spool = pd_temp_file();

	off_t offset = lseek(*spool, 0, SEEK_CUR);

	pd_write_all(*spool, chunk->data, chunk->capacity, PD_TEMP_NAME);
	if (mmap(chunk->data, chunk->capacity, PROT_READ, MAP_PRIVATE | MAP_FIXED, *spool,
		 offset) == MAP_FAILED)
		pd_fail_errno("cannot map " PD_TEMP_NAME);
	chunk->mapped = true;
}
