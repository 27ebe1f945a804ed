/*
 * An address space: mappings in address order, in a B-tree whose nodes forked processes share.  A
 * change copies only the shared nodes on its path.  Most spaces are a single leaf.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dso;

struct map {
	uint64_t start, size;
	uint64_t delta; /* added to an address, it gives the offset in the dso */
	union {
		struct dso *dso;
		struct space
		    *child; /* above the leaves, where start is that of its first mapping */
	};
};

struct space {
	uint64_t version; /* of a root: no two different sets of mappings have the same */
	uint64_t visit;	  /* the last that came by */
	uint32_t references;
	uint16_t height; /* 0 for a leaf */
	uint16_t count;	 /* 0 only in an empty space, whose maps[0] is all zeros */
	struct map maps[];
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

/*
 * Call see for each mapping, in order.  Unless visit is 0, what this space shares with one that
 * was given the same number is left out.
 */
void space_visit(struct space *space, uint64_t visit, void (*see)(void *, const struct map *),
		 void *context);

/* A node's last entry that starts at or below address, else its first.  No branch is on address. */
static inline const struct map *space_entry(const struct space *node, uint64_t address)
{
	const struct map *map = node->maps;

	for (size_t count = node->count; count > 1; count -= count / 2)
		map += map[count / 2].start <= address ? count / 2 : 0;
	return map;
}

static inline const struct map *space_no_map(void)
{
	static const struct map none;

	return &none;
}

/* As space_entry(), among all the mappings. */
static inline const struct map *space_nearest(const struct space *space, uint64_t address)
{
	while (__builtin_expect(space->height, 0))
		space = space_entry(space, address)->child;
	return space_entry(space, address);
}

/* The mapping that holds address, or else one of all zeros.  It is lent until the next change. */
static inline const struct map *space_find(const struct space *space, uint64_t address)
{
	const struct map *map = space_nearest(space, address);

	return address - map->start < map->size ? map : space_no_map();
}
