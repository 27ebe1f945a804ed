#include "pdhist/formats/byte_stream.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zlib.h>

#include "common/stream/source.h"
#include "pdhist/base/text_file.h"

enum { STEP = 256 << 10, GZIP_WINDOW = 16 + MAX_WBITS };

/* The next of the input's own bytes, valid until the next call.  There are none only at the end. */
static struct pd_cursor take_bytes(struct pd_reader *in)
{
	struct pd_source *source = in->other;
	size_t size = pd_source_fill(source, 1) ? MIN(pd_source_left(source), STEP) : 0;

	if (!size && source->error)
		pd_reader_damage(in, pd_source_tell(source), "%s", source->error);
	if (!size)
		return pd_cursor_of("", 0);
	source->pos += size;
	return pd_cursor_of(source->pos - size, size);
}

static void end_gzip(struct byte_stream *s, const char *problem)
{
	if (problem)
		pd_reader_damage(s->in, PD_NO_OFFSET, "its gzip data %s", problem);
	s->has_ended = true;
}

/* As gzip(1) does, it takes several members end to end. */
static void inflate_more(struct byte_stream *s)
{
	z_stream *z = s->gzip;

	if (!z->avail_in) {
		struct pd_cursor packed = take_bytes(s->in);

		z->next_in = (unsigned char *)packed.pos;
		z->avail_in = (unsigned)pd_left(&packed);
	}
	if (!z->avail_in && !s->is_within_gzip) {
		end_gzip(s, NULL);
		return;
	}
	z->next_out = pd_extend(&s->buffer, STEP);
	z->avail_out = STEP;

	int result = inflate(z, Z_NO_FLUSH);

	s->buffer.size -= z->avail_out;
	s->is_within_gzip = result != Z_STREAM_END;
	if (result == Z_STREAM_END)
		inflateReset(z);
	else if (result != Z_OK)
		end_gzip(s, result == Z_BUF_ERROR ? "is cut off" : "is damaged");
}

static void read_more(struct byte_stream *s)
{
	if (s->at) {
		memmove(s->buffer.data, s->buffer.data + s->at, s->buffer.size - s->at);
		s->buffer.size -= s->at;
		s->offset += s->at;
		s->at = 0;
	}
	if (s->gzip) {
		inflate_more(s);
		return;
	}

	struct pd_cursor more = take_bytes(s->in);

	pd_put(&s->buffer, more.pos, pd_left(&more));
	s->has_ended = !pd_left(&more);
}

struct pd_cursor byte_stream_peek(struct byte_stream *s, size_t size)
{
	while (s->buffer.size - s->at < size && !s->has_ended)
		read_more(s);
	return pd_cursor_of(s->buffer.data + s->at, s->buffer.size - s->at);
}

void byte_stream_open(struct byte_stream *s, struct pd_reader *in)
{

	*s = (struct byte_stream){ .in = in };
	pd_extend(&s->buffer, STEP);
	s->buffer.size = 0;
	if (pd_source_left(in->other) >= 2 && memcmp(in->other->pos, "\x1f\x8b", 2) == 0) {
		s->gzip = pd_alloc(1, sizeof(*s->gzip));
		if (inflateInit2(s->gzip, GZIP_WINDOW) != Z_OK)
			pd_fail("out of memory");
	}
	byte_stream_peek(s, STEP);
	if (text_is_utf16(&s->buffer)) {
		byte_stream_peek(s, WHOLE_SIZE_MAX);
		if (!s->has_ended)
			pd_fail("%s: UTF-16 text may have at most %d MB; convert it with iconv",
				in->name, WHOLE_SIZE_MAX >> 20);
	}
	s->at = text_to_utf8(&s->buffer);
	s->newline = text_newline(&s->buffer);
}

void byte_stream_close(struct byte_stream *s)
{
	if (s->gzip)
		inflateEnd(s->gzip);
	free(s->gzip);
	free(s->buffer.data);
}

void byte_stream_refuse_line(struct byte_stream *s, const char *problem)
{
	pd_reader_damage(s->in, PD_NO_OFFSET, "line %" PRIu64 ": %s", s->line, problem);
}

/* The size of the line at hand, once all of it is in the buffer or it has passed the limit. */
static size_t measure_line(struct byte_stream *s)
{
	for (size_t size = 0;; read_more(s)) {
		const unsigned char *start = s->buffer.data + s->at;
		const unsigned char *end =
		    memchr(start + size, s->newline, s->buffer.size - s->at - size);

		if (end)
			return (size_t)(end - start);
		size = s->buffer.size - s->at;
		if (size > LINE_SIZE_MAX || (s->has_ended && !size))
			return size;
		if (s->has_ended) {
			pd_put(&s->buffer, &s->newline, 1);
			return size;
		}
	}
}

char *byte_stream_line(struct byte_stream *s)
{
	for (;;) {
		size_t size = measure_line(s);
		char *line = (char *)s->buffer.data + s->at;

		if (s->at == s->buffer.size)
			return NULL;
		s->line++;
		if (size > LINE_SIZE_MAX) {
			byte_stream_refuse_line(s,
						"it is longer than 64 MB, so the rest is not read");
			return NULL;
		}
		s->at += size + 1;
		if (memchr(line, 0, size)) {
			byte_stream_refuse_line(s, "it holds a NUL byte");
			continue;
		}
		while (size && isspace((unsigned char)line[size - 1]))
			size--;
		line[size] = '\0';
		return line;
	}
}
