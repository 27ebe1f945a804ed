#include "pdhist/elf/decompress.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "common/base/message.h"
#include "pdhist/base/resource_errors.h"

bool decompress_all(enum compression compression, struct stream_buffers b)
{
	if (compression == COMPRESSION_ZSTD)
		return ZSTD_decompress(b.out, b.out_left, b.in, b.in_left) == b.out_left;

	struct inflater *z = inflater_new();
	enum stream_state state = STREAM_CONTINUES;

	for (size_t left = SIZE_MAX; state == STREAM_CONTINUES && b.in_left + b.out_left < left;) {
		left = b.in_left + b.out_left;
		state = inflater_step(z, &b);
	}
	inflater_free(z);
	return state == STREAM_ENDED && !b.out_left;
}

static bool decompress_zstd(const void *data, size_t size, struct pd_buffer *out)
{
	ZSTD_DCtx *zstd = ZSTD_createDCtx();
	ZSTD_inBuffer in = { .src = data, .size = size };
	size_t hint = 1;

	for (bool more = zstd;
	     more && hint && !ZSTD_isError(hint) && out->size < DECOMPRESSED_MAX;) {
		ZSTD_outBuffer step = { .dst = pd_extend(out, DECOMPRESS_STEP),
					.size = DECOMPRESS_STEP };

		hint = ZSTD_decompressStream(zstd, &step, &in);
		out->size -= step.size - step.pos;
		more = step.pos == step.size || in.pos < in.size;
	}
	ZSTD_freeDCtx(zstd);
	return hint == 0;
}

int decompress_to_memfd(const void *data, size_t size)
{
	static const char what[] = "cannot unpack a file";
	struct pd_buffer plain = { 0 };
	bool ok = size > 6 &&
		  (memcmp(data, "\x28\xb5\x2f\xfd", 4) == 0
		       ? decompress_zstd(data, size, &plain)
		       : memcmp(data, "\3757zXZ", 6) == 0 && decompress_xz(data, size, &plain));
	int fd = ok ? resource_error_checked(memfd_create("unpacked", MFD_CLOEXEC), what) : -1;

	if (fd >= 0 && pwrite(fd, plain.data, plain.size, 0) != (ssize_t)plain.size)
		pd_fail("%s: out of memory", what);
	free(plain.data);
	return fd;
}
