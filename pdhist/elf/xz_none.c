#include "pdhist/elf/decompress.h"

#include <stdatomic.h>

#include "common/base/message.h"

bool decompress_xz(const void *data, size_t size, struct pd_buffer *out)
{
	static atomic_bool warned;

	(void)data, (void)size, (void)out;
	if (!atomic_exchange(&warned, true))
		pd_warn("MiniDebugInfo and .ko.xz files give no names: pd was built without "
			"liblzma-dev");
	return false;
}
