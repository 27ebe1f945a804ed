#include "pdhist/dwarf/dwarf.h"

#include <stdatomic.h>

#include "common/base/message.h"

size_t dwarf_source(struct locator *l, struct dso *dso, uint64_t address,
		    struct source_frame frames[INLINE_DEPTH_MAX])
{
	static atomic_bool warned;

	(void)l, (void)dso, (void)address, (void)frames;
	if (!atomic_exchange(&warned, true))
		pd_warn(
		    "there are no source lines or inlined frames: pd was built without libdw-dev");
	return 0;
}

bool dwarf_expect(struct locator *l, struct dso *dso, uint64_t address)
{
	(void)l, (void)dso, (void)address;
	return false;
}

void dwarf_info_free(struct dwarf_info *info)
{
	(void)info;
}
