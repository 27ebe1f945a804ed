/* Takes the place of gzip_zlib.c when pd is built without zlib. */
#include "common/base/message.h"
#include "pdprint/format/formats.h"

void put_gzipped(struct pd_buffer *out, const struct pd_buffer *data)
{
	(void)out;
	(void)data;
	pd_fail("--format pprof is not available: pd was built without zlib1g-dev");
}
