#include "pdhist/elf/decompress.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <sys/param.h>

struct inflater {
	struct inflate_state state; /* it has no pointers into itself, so memcpy(3) copies it */
};

struct inflater *inflater_new(void)
{
	struct inflater *z = pd_alloc(1, sizeof(*z));

	isal_inflate_init(&z->state);
	z->state.crc_flag = ISAL_ZLIB;
	return z;
}

struct inflater *inflater_copy(struct inflater *z)
{
	return memcpy(pd_resize(NULL, 1, sizeof(*z)), z, sizeof(*z));
}

void inflater_free(struct inflater *z)
{
	free(z);
}

enum stream_state inflater_step(struct inflater *z, struct stream_buffers *b)
{
	struct inflate_state *s = &z->state;

	s->next_in = b->in;
	s->avail_in = (uint32_t)MIN(b->in_left, INFLATE_STEP_MAX);
	s->next_out = b->out;
	s->avail_out = (uint32_t)MIN(b->out_left, INFLATE_STEP_MAX);
	if (isal_inflate(s) != ISAL_DECOMP_OK)
		return STREAM_DAMAGED;
	stream_advance(b, s->next_in, s->next_out);
	return s->block_state == ISAL_BLOCK_FINISH ? STREAM_ENDED : STREAM_CONTINUES;
}
