/* The names that mean the same on every machine: hardware, software and cache events. */
#include "pdrecord/event/syntax.h"

#include <stdlib.h>
#include <strings.h>

#include "common/record/event_name.h"

enum { SOFTWARE_EVENTS = 12, SOFTWARE_BPF_OUTPUT = 10 };

static const struct alias {
	const char *name, *usual;
} aliases[] = {
	{ "cpu-cycles", "cycles" },
	{ "branch-instructions", "branches" },
	{ "idle-cycles-frontend", "stalled-cycles-frontend" },
	{ "idle-cycles-backend", "stalled-cycles-backend" },
	{ "faults", "page-faults" },
	{ "cs", "context-switches" },
	{ "migrations", "cpu-migrations" },
	/* Intel's names for its fixed counters, which libpfm lacks for most processors. */
	{ "inst_retired.any", "instructions" },
	{ "cpu_clk_unhalted.thread", "cycles" },
	{ "cpu_clk_unhalted.ref_tsc", "ref-cycles" },
};

/* The spellings of each part of a cache event's name, by the kernel's numbers. */
enum { SPELLINGS = 5 };
static const char *const caches[][SPELLINGS] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};
static const char *const operations[][SPELLINGS] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static const char *const results[][SPELLINGS] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

/* Step over a part and the dash after it, and give its number; -1 if none comes next. */
static int take_part(const char **text, const char *const parts[][SPELLINGS], size_t count)
{
	for (size_t n = 0; n < count; n++) {
		for (size_t k = 0; k < SPELLINGS && parts[n][k]; k++) {
			size_t length = strlen(parts[n][k]);

			if (strncasecmp(*text, parts[n][k], length) != 0)
				continue;

			const char *rest = *text + length;

			if (!*rest || (*rest == '-' && rest[1])) {
				*text = rest + (*rest == '-');
				return (int)n;
			}
		}
	}
	return -1;
}

/* Nothing writes code, and only data and code are prefetched. */
static bool cache_has(uint64_t cache, uint64_t operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static bool find_cache(const char *name, struct event_code *found)
{
	int cache = take_part(&name, caches, PD_COUNT(caches));
	int operation = take_part(&name, operations, PD_COUNT(operations));
	int result = take_part(&name, results, PD_COUNT(results));

	if (operation < 0)
		operation = take_part(&name, operations, PD_COUNT(operations));

	uint64_t op = operation < 0 ? 0 : (uint64_t)operation;

	if (cache < 0 || *name || !cache_has((uint64_t)cache, op))
		return false;
	*found = (struct event_code){ PERF_TYPE_HW_CACHE, .config = (uint64_t)cache | op << 8 |
								    (uint64_t)(result > 0) << 16 };
	return true;
}

static bool find_numbered(const char *name, uint32_t type, uint64_t count, struct event_code *found)
{
	for (uint64_t config = 0; config < count; config++) {
		char *known = pd_generic_event_name(type, config);
		bool same = known && strcmp(known, name) == 0;

		free(known);
		if (same) {
			*found = (struct event_code){ type, .config = config };
			return true;
		}
	}
	return false;
}

bool generic_find(const char *name, struct event_code *found)
{
	for (size_t i = 0; i < PD_COUNT(aliases); i++)
		if (strcasecmp(name, aliases[i].name) == 0)
			name = aliases[i].usual;
	return find_numbered(name, PERF_TYPE_HARDWARE, PERF_COUNT_HW_MAX, found) ||
	       find_numbered(name, PERF_TYPE_SOFTWARE, SOFTWARE_EVENTS, found) ||
	       find_cache(name, found);
}

bool generic_find_raw(const char *name, struct event_code *found)
{
	if (*name++ != 'r')
		return false;
	if (strncmp(name, "0x", 2) == 0)
		name += 2;

	size_t digits = strspn(name, "0123456789abcdefABCDEF");

	if (!digits || digits > 16 || name[digits])
		return false;
	*found = (struct event_code){ PERF_TYPE_RAW, .config = strtoull(name, NULL, 16) };
	return true;
}

static void add_name(struct names *names, uint32_t type, uint64_t config)
{
	char *name = pd_generic_event_name(type, config);

	if (name)
		*PD_PUSH(*names) = name;
}

struct names generic_names(bool all)
{
	struct names names = { 0 };

	for (uint64_t config = 0; config < PERF_COUNT_HW_MAX; config++)
		add_name(&names, PERF_TYPE_HARDWARE, config);
	for (uint64_t config = 0; config < SOFTWARE_EVENTS; config++)
		if (config != SOFTWARE_BPF_OUTPUT)
			add_name(&names, PERF_TYPE_SOFTWARE, config);
	for (uint64_t cache = 0; cache < PD_COUNT(caches); cache++)
		for (uint64_t op = 0; op < PD_COUNT(operations); op++)
			for (uint64_t miss = 0; miss < 2 && cache_has(cache, op); miss++)
				add_name(&names, PERF_TYPE_HW_CACHE, cache | op << 8 | miss << 16);
	for (size_t i = 0; all && i < PD_COUNT(aliases); i++)
		*PD_PUSH(names) = pd_strdup(aliases[i].name);
	return names;
}
