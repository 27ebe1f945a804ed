/* The memory level and the variable of a sampled access. */
#include "pdhist/frame/fields.h"

#include <inttypes.h>
#include <stdio.h>

#include "pdhist/symbol/resolver.h"

/* How many mappings below a variable are searched for its file's code. */
enum { MAPS_SEARCHED = 6 };

static const char *level_name(uint64_t source)
{
	static const char *const by_number[16] = {
		[1] = "L1", "L2",	 "L3",	    "L4",  [9] = "CXL",
		"I/O",	    "Any cache", "LFB/MAB", "RAM", "PMEM"
	};
	static const char *const by_bit[] = { "L1",	    "LFB/MAB",	    "L2",
					      "L3",	    "RAM",	    "Remote RAM",
					      "Remote RAM", "Remote cache", "Remote cache",
					      "I/O",	    "Uncached" };
	const char *numbered = by_number[source >> PERF_MEM_LVLNUM_SHIFT & 15];
	uint64_t bits = (source >> PERF_MEM_LVL_SHIFT) / PERF_MEM_LVL_L1 % (1 << PD_COUNT(by_bit));

	return numbered ? numbered : bits ? by_bit[__builtin_ctzll(bits)] : NULL;
}

uint32_t mem_access_level(struct pd_hist *hist, uint64_t source)
{
	const char *name = level_name(source);
	char text[48];

	if (!name)
		return 0;
	snprintf(text, sizeof(text), "%s%s%s",
		 source & PERF_MEM_S(REMOTE, REMOTE) && strncmp(name, "Remote", 6) != 0 ? "Remote "
											: "",
		 name,
		 source & PERF_MEM_S(LVL, HIT)	  ? " hit"
		 : source & PERF_MEM_S(LVL, MISS) ? " miss"
						  : "");
	return pd_hist_string(hist, text);
}

static bool maps_code(const struct map *map)
{
	const struct map *code = map->dso ? &map->dso->first_map : NULL;

	return code && map->dso->kind == DSO_FILE && code->size == map->size &&
	       code->start + code->delta == map->start + map->delta;
}

static const struct map *map_below(const struct address_space *space, uint64_t address)
{
	const struct map *map = space_nearest(space, address);

	return map->dso && map->start <= address ? map : NULL;
}

/*
 * Find the variable's file by the code mapping below it.  A recording seldom has the data mappings,
 * and that of .bss has no file name.
 */
static const struct map *code_below(const struct address_space *space, uint64_t address)
{
	const struct map *code = NULL, *map = map_below(space, address);

	for (int n = 0; map && n < MAPS_SEARCHED; n++) {
		if (code && map->dso != code->dso)
			break;
		if (maps_code(map) && code) /* a tiny file's segments may all map the same page */
			return NULL;
		code = maps_code(map) ? map : code;
		map = map->start ? map_below(space, map->start - 1) : NULL;
	}
	return code;
}

uint32_t mem_access_variable(struct symbolizer *s, const struct address_space *space,
			     uint64_t address)
{
	if (!address)
		return 0;

	const struct map *code = code_below(space, address);
	const char *name = code ? resolver_variable(&s->resolver, code, address) : NULL;
	char number[24];

	if (name)
		return symbolizer_symbol(s, code->dso, name);
	snprintf(number, sizeof(number), "%#" PRIx64, address);
	return pd_hist_string(s->hist, number);
}
