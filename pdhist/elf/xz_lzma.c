#include "pdhist/elf/decompress.h"

#include <lzma.h>

bool decompress_xz(const void *data, size_t size, struct pd_buffer *out)
{
	lzma_stream xz = { .next_in = data, .avail_in = size };
	lzma_ret result = lzma_stream_decoder(&xz, DECOMPRESSED_MAX, 0);

	while (result == LZMA_OK && out->size < DECOMPRESSED_MAX) {
		xz.next_out = pd_extend(out, DECOMPRESS_STEP);
		xz.avail_out = DECOMPRESS_STEP;
		result = lzma_code(&xz, LZMA_FINISH);
		out->size -= xz.avail_out;
	}
	lzma_end(&xz);
	return result == LZMA_STREAM_END;
}
