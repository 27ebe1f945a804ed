#include "pdrecord/event/processor.h"

#include <ctype.h>
#include <fnmatch.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>

#include "common/base/memory.h"

enum { TOPDOWN_EVENT = 0xa4 };

/* The next of libpfm's tables that is for this machine's cores.  Begin with a zeroed one. */
static bool next_table(pfm_pmu_info_t *table)
{
	for (unsigned n = table->pmu + 1; pfm_initialize() == PFM_SUCCESS && n < PFM_PMU_MAX; n++) {
		*table = (pfm_pmu_info_t){ .size = sizeof(*table) };
		if (pfm_get_pmu_info((pfm_pmu_t)n, table) == PFM_SUCCESS && table->is_present &&
		    table->type == PFM_PMU_TYPE_CORE)
			return true;
	}
	return false;
}

/* libpfm gives each core type's table the type of its PMU.  Its own modifiers are not ours. */
static bool encode(const pfm_pmu_info_t *table, const char *name, const struct pmu *core,
		   struct event_code *found)
{
	struct perf_event_attr attr = { 0 };
	pfm_perf_encode_arg_t encoding = { &attr, .size = sizeof(encoding) };
	char *full = pd_format("%s::%s", table->name, name);
	bool is_known = pfm_get_os_event_encoding(full, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
						  &encoding) == PFM_SUCCESS;

	free(full);
	/*
	 * libpfm 4.13 leaves out their event code, and they would all count the fixed counter's
	 * slots.
	 */
	if (fnmatch("topdown.*_slots", name, FNM_CASEFOLD) == 0 && !(attr.config & 0xff))
		attr.config |= TOPDOWN_EVENT;
	*found = (struct event_code){ core ? PERF_TYPE_RAW : attr.type, attr.config, attr.config1 };
	return is_known && !attr.exclude_user && !attr.exclude_kernel &&
	       (!core || core->type == attr.type || table->pmu == PFM_PMU_INTEL_X86_ARCH);
}

bool processor_find(const char *name, const struct pmu *core, struct event_code *found)
{
	for (pfm_pmu_info_t table = { 0 }; next_table(&table);)
		if (encode(&table, name, core, found))
			return true;
	return false;
}

struct listing {
	const pfm_pmu_info_t *table;
	const struct pmu *core;
	processor_event_fn *take;
	void *context;
};

/* Takes over the name. */
static void offer(const struct listing *l, char *name, const char *description)
{
	struct event_code code;

	for (char *at = name; *at; at++)
		*at = (char)(*at == ':' ? '.' : tolower((unsigned char)*at));
	if (encode(l->table, name, l->core, &code))
		l->take(l->context, name, description);
	free(name);
}

/* An event that has unit masks is listed with each. */
static void list_event(const struct listing *l, int index)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_masks = false;

	if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
		return;
	for (int n = 0; n < event.nattrs; n++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(index, n, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		has_masks = true;
		offer(l, pd_format("%s.%s", event.name, mask.name), mask.desc);
	}
	if (!has_masks)
		offer(l, pd_strdup(event.name), event.desc);
}

void processor_list(const struct pmu *core, processor_event_fn *take, void *context)
{
	for (pfm_pmu_info_t table = { 0 }; next_table(&table);)
		for (int n = table.first_event; n >= 0; n = pfm_get_event_next(n))
			list_event(&(struct listing){ &table, core, take, context }, n);
}

const char *processor_problem(void)
{
	return next_table(&(pfm_pmu_info_t){ 0 })
		   ? NULL
		   : "libpfm4 does not know this processor's own names";
}
