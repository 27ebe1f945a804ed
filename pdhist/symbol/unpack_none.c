#include "pdhist/symbol/unpack.h"

#include "common/base/message.h"

bool unpack_xz(const void *data, size_t size, struct pd_buffer *out)
{
	static bool warned;

	(void)data, (void)size, (void)out;
	if (!warned)
		pd_warn("MiniDebugInfo and .ko.xz files give no names: pd was built without "
			"liblzma-dev");
	warned = true;
	return false;
}
