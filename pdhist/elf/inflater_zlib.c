#include "pdhist/elf/decompress.h"

#include <sys/param.h>
#include <zlib.h>

#include "common/base/message.h"

struct inflater {
	z_stream stream;
};

struct inflater *inflater_new(void)
{
	struct inflater *z = pd_alloc(1, sizeof(*z));

	if (inflateInit(&z->stream) != Z_OK)
		pd_fail("out of memory");
	return z;
}

struct inflater *inflater_copy(struct inflater *z)
{
	struct inflater *copy = pd_alloc(1, sizeof(*copy));

	if (inflateCopy(&copy->stream, &z->stream) != Z_OK)
		pd_fail("out of memory");
	return copy;
}

void inflater_free(struct inflater *z)
{
	if (z)
		inflateEnd(&z->stream);
	free(z);
}

enum stream_state inflater_step(struct inflater *z, struct stream_buffers *b)
{
	z_stream *s = &z->stream;

	s->next_in = b->in;
	s->avail_in = (uInt)MIN(b->in_left, INFLATE_STEP_MAX);
	s->next_out = b->out;
	s->avail_out = (uInt)MIN(b->out_left, INFLATE_STEP_MAX);

	int result = inflate(s, Z_NO_FLUSH);

	stream_advance(b, s->next_in, s->next_out);
	if (result == Z_STREAM_END)
		return STREAM_ENDED;
	return result == Z_OK || result == Z_BUF_ERROR ? STREAM_CONTINUES : STREAM_DAMAGED;
}
