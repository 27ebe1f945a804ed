#include "common/stream/source.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd_errors.h>

#include "common/base/io.h"
#include "common/base/message.h"

enum {
	WINDOW = 4 << 20,     /* of a mapped file; it counts as resident while it is held */
	READ_MAX = 256 << 10, /* small enough to stay in the processor's cache */
	ROOM_MIN = 64 << 10,
	/* On AMD's Zen 3, read() is five times as slow if it writes just past a page's start. */
	LEAD = 64,
	/* Stack dumps of 64 KB that hardly differ stay below this ratio; a bomb does not. */
	EXPANSION_MAX = 4096,
	EXPANSION_FREE = 32 << 20,
};

void pd_source_open(struct pd_source *s, struct pd_chunk_pool *pool, int fd)
{
	struct stat st;
	off_t at;

	*s = (struct pd_source){ .pool = pool, .fd = fd, .limit = UINT64_MAX };
	if (fd >= 0 && fstat(fd, &st) == 0 && S_ISREG(st.st_mode) && st.st_size > 0 &&
	    (at = lseek(fd, 0, SEEK_CUR)) >= 0) {
		s->seekable = true;
		s->file_size = (uint64_t)st.st_size;
		pd_source_seek(s, (uint64_t)at, UINT64_MAX);
	} else if (fd >= 0) {
		pd_pipe_grow(fd);
	}
}

static void close_one(struct pd_source *s)
{
	pd_chunk_release(s->chunk);
	ZSTD_freeDCtx(s->zstd);
	if (s->fd >= 0)
		close(s->fd);
}

void pd_source_close(struct pd_source *s)
{
	close_one(s);
	if (s->feed)
		close_one(s->feed);
	free(s->feed);
	pd_source_open(s, s->pool, -1);
}

void pd_source_seek(struct pd_source *s, uint64_t offset, uint64_t limit)
{
	pd_chunk_release(s->chunk);
	s->chunk = NULL;
	s->pos = s->end = NULL;
	s->offset = offset;
	s->limit = limit < s->file_size ? limit : s->file_size;
}

void pd_source_supply(struct pd_source *s, const void *data, size_t size)
{
	if (!s->zstd && !(s->zstd = ZSTD_createDCtx()))
		pd_fail("out of memory");
	s->packed = (ZSTD_inBuffer){ .src = data, .size = size };
}

void pd_source_unzip(struct pd_source *s)
{
	struct pd_source *feed = pd_alloc(1, sizeof(*feed));

	*feed = *s;
	pd_source_open(s, feed->pool, -1);
	s->feed = feed;
	pd_source_supply(s, feed->pos, pd_source_left(feed));
}

bool pd_source_ready(const struct pd_source *s, int milliseconds)
{
	if (s->feed && (s->packed.pos < s->packed.size || s->more_inside))
		return true;
	s = s->feed ? s->feed : s;
	return s->seekable || s->fd < 0 ||
	       poll(&(struct pollfd){ .fd = s->fd, .events = POLLIN }, 1, milliseconds) > 0;
}

/*
 * Have room after the bytes at hand.  A larger chunk is taken only as bytes arrive to fill the
 * last, since the size that is wanted came from the input.
 */
static size_t make_room(struct pd_source *s)
{
	struct pd_chunk *old = s->chunk;
	size_t kept = pd_source_left(s);
	bool writable = old && !old->mapped;

	if (writable && old->references == 1 && kept < ROOM_MIN) {
		memmove(old->data + LEAD, s->pos, kept);
	} else if (writable && old->capacity - old->size >= ROOM_MIN) {
		return old->capacity - old->size;
	} else {
		s->chunk = pd_chunk_new(s->pool, LEAD + 2 * kept + ROOM_MIN);
		if (kept)
			memcpy(s->chunk->data + LEAD, s->pos, kept);
		pd_chunk_release(old);
	}
	s->chunk->size = LEAD + kept;
	s->chunk->offset = s->offset - s->chunk->size;
	s->pos = s->chunk->data + LEAD;
	s->end = s->pos + kept;
	return s->chunk->capacity - s->chunk->size;
}

static bool advance(struct pd_source *s, size_t size)
{
	s->end += size;
	s->chunk->size += size;
	s->offset += size;
	return size > 0;
}

static bool read_more(struct pd_source *s)
{
	if (s->offset >= s->limit)
		return false;

	size_t room = make_room(s);

	room = room < READ_MAX ? room : READ_MAX;
	room = room < s->limit - s->offset ? room : (size_t)(s->limit - s->offset);
	for (;;) {
		ssize_t size = s->seekable ? pread(s->fd, s->end, room, (off_t)s->offset)
					   : read(s->fd, s->end, room);

		if (size >= 0)
			return advance(s, (size_t)size);
		if (errno == EAGAIN) {
			pd_source_ready(s, -1);
		} else if (errno != EINTR) {
			s->error = strerror(errno);
			return false;
		}
	}
}

/* At least size bytes from `at`, as far as the limit allows.  NULL if few of them are new. */
static struct pd_chunk *map_window(struct pd_source *s, uint64_t at, size_t size)
{
	uint64_t start = at - at % (uint64_t)getpagesize();
	uint64_t end = at + (size > WINDOW ? size : WINDOW);

	end = end < s->limit ? end : s->limit;
	if (end < s->offset + READ_MAX) /* so little is quicker read */
		return NULL;
	return pd_chunk_map(s->pool, s->fd, start, (size_t)(end - start));
}

static bool map_more(struct pd_source *s, size_t wanted)
{
	uint64_t at = pd_source_tell(s);
	struct pd_chunk *chunk = map_window(s, at, wanted);

	if (!chunk)
		return false;
	pd_chunk_release(s->chunk);
	s->chunk = chunk;
	s->pos = chunk->data + (at - chunk->offset);
	s->end = chunk->data + chunk->size;
	s->offset = chunk->offset + chunk->size;
	return true;
}

static bool refill_compressed_input(struct pd_source *s)
{
	struct pd_source *feed = s->feed;

	if (!feed)
		return false;
	feed->pos = feed->end;
	if (read_more(feed)) {
		pd_source_supply(s, feed->pos, pd_source_left(feed));
		return true;
	}
	s->error = feed->error ? feed->error : s->in_frame ? "the zstd data is cut off" : NULL;
	return false;
}

static bool expand_more(struct pd_source *s)
{
	while (s->packed.pos < s->packed.size || s->more_inside || refill_compressed_input(s)) {
		size_t room = make_room(s), before = s->packed.pos;
		ZSTD_outBuffer out = { .dst = s->end, .size = room < READ_MAX ? room : READ_MAX };
		size_t hint = ZSTD_decompressStream(s->zstd, &out, &s->packed);

		s->packed_total += s->packed.pos - before;
		s->more_inside = out.pos == out.size && hint != 0;
		s->in_frame = hint != 0;
		if (ZSTD_getErrorCode(hint) == ZSTD_error_memory_allocation)
			pd_fail("out of memory");
		if (ZSTD_getErrorCode(hint) == ZSTD_error_frameParameter_windowTooLarge)
			s->error =
			    "the zstd data needs a window of over 128 MB, which is the limit";
		else if (ZSTD_isError(hint))
			s->error = "the zstd data is damaged";
		else if (s->offset > EXPANSION_FREE + s->packed_total * EXPANSION_MAX)
			s->error = "the zstd data expands more than 4096 times, which is the limit";
		if (advance(s, out.pos) || s->error)
			return out.pos > 0;
	}
	return false;
}

bool pd_source_fill(struct pd_source *s, size_t size)
{
	while (pd_source_left(s) < size) {
		if (s->error)
			return false;
		if (s->zstd ? !expand_more(s)
			    : !(s->seekable && s->may_map && map_more(s, size)) && !read_more(s))
			return false;
	}
	return true;
}

void pd_source_spool(struct pd_source *s)
{
	if (s->seekable)
		return;

	uint64_t start = pd_source_tell(s);
	int fd = pd_temp_file();

	lseek(fd, (off_t)start, SEEK_SET); /* so that offsets stay those of the input */
	while (pd_source_fill(s, 1)) {
		pd_write_all(fd, s->pos, pd_source_left(s), PD_TEMP_NAME);
		s->pos = s->end;
	}

	const char *error = s->error;

	lseek(fd, (off_t)start, SEEK_SET);
	pd_source_close(s);
	pd_source_open(s, s->pool, fd);
	s->error = error;
}
