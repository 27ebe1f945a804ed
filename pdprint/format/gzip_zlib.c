#include <zlib.h>

#include "common/base/message.h"
#include "pdprint/format/formats.h"

void put_gzipped(struct pd_buffer *out, const struct pd_buffer *data)
{
	enum { WINDOW_BITS = 15, AS_GZIP = 16, MEMORY_LEVEL = 8, SIZE_LIMIT = 1 << 30 };
	z_stream z = { .next_in = data->data, .avail_in = (uInt)data->size };

	if (data->size > SIZE_LIMIT)
		pd_fail("the profile would take more than 1 GB; use fewer keys, or --max-stack");
	if (deflateInit2(&z, Z_BEST_SPEED, Z_DEFLATED, WINDOW_BITS + AS_GZIP, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		pd_fail("out of memory");
	z.avail_out = (uInt)deflateBound(&z, data->size);
	z.next_out = pd_extend(out, z.avail_out);
	deflate(&z, Z_FINISH);
	out->size -= z.avail_out;
	deflateEnd(&z);
}
