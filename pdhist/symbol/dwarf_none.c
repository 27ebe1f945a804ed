#include "pdhist/symbol/dwarf.h"

#include "common/base/message.h"

size_t dwarf_source(struct resolver *r, struct dso *dso, uint64_t address,
		    struct source_frame frames[INLINE_DEPTH_MAX])
{
	static bool warned;

	(void)r, (void)dso, (void)address, (void)frames;
	if (!warned)
		pd_warn(
		    "there are no source lines or inlined frames: pd was built without libdw-dev");
	warned = true;
	return 0;
}

bool dwarf_rule(struct resolver *r, struct dso *dso, uint64_t address, unsigned nr_registers,
		struct rules *rules, struct rule *rule)
{
	static bool warned;
	struct elf_file *file =
	    dso->binary->debug_frame_sought ? NULL : resolver_dwarf_file(r, dso);

	(void)address, (void)nr_registers, (void)rules, (void)rule;
	dso->binary->debug_frame_sought = true;
	if (!file)
		return false;
	if (!warned && elf_file_section(file, ".debug_frame", NULL)) {
		pd_warn("%s: .debug_frame is not used: pd was built without libdw-dev", file->path);
		warned = true;
	}
	elf_file_rest(file, NULL);
	return false;
}

void dwarf_info_free(struct dwarf_info *info)
{
	(void)info;
}
