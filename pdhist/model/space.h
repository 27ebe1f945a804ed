/* An address space: mappings in address order, shared by forked processes until one changes. */
#ifndef PDHIST_SPACE_H
#define PDHIST_SPACE_H

#include <stddef.h>
#include <stdint.h>

struct dso;

struct map {
	uint64_t start, size;
	uint64_t delta; /* added to an address, it gives the offset in the dso */
	struct dso *dso;
};

struct space {
	uint64_t version; /* no two different sets of mappings have the same */
	uint32_t references;
	size_t count, capacity;
	struct map maps[]; /* never none: the first is empty, at address 0, with no dso */
};

struct space *space_new(void);
void space_release(struct space *space);

static inline struct space *space_share(struct space *space)
{
	space->references++;
	return space;
}

/*
 * Cut map's place out of the older mappings, and put it there unless it has no dso.  Takes over
 * the caller's reference, and returns the one to use instead.
 */
struct space *space_insert(struct space *space, const struct map *map, uint64_t version);

/* The last mapping that starts at or below address.  It does not branch on the address. */
static inline const struct map *space_floor(const struct space *space, uint64_t address)
{
	const struct map *map = space->maps;

	for (size_t count = space->count; count > 1; count -= count / 2)
		map += map[count / 2].start <= address ? count / 2 : 0;
	return map;
}

/* The mapping that holds address, or else one with no dso and no delta. */
static inline const struct map *space_find(const struct space *space, uint64_t address)
{
	const struct map *map = space_floor(space, address);

	return address - map->start < map->size ? map : space->maps;
}

#endif
