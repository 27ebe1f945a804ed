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
	uint64_t delta; /* address + delta is the offset in the dso */
	union {
		struct dso *dso;
		struct address_space
		    *child; /* in an inner node; start is then that of the child's first mapping */
	};
};

struct address_space {
	uint64_t version; /* of a root; it differs whenever the mappings do */
	uint64_t visit;	  /* the number of the last space_visit() */
	uint32_t references;
	uint16_t height; /* 0 for a leaf */
	uint16_t count;	 /* 0 only in an empty space, whose maps[0] is all zeros */
	struct map maps[];
};

struct address_space *space_new(void);
void space_release(struct address_space *space);

static inline struct address_space *space_share(struct address_space *space)
{
	space->references++;
	return space;
}

/*
 * Unmap map's range, and then insert map unless it has no dso.  Takes over the caller's reference,
 * and returns the one to use instead.
 */
struct address_space *space_insert(struct address_space *space, const struct map *map,
				   uint64_t version);

/*
 * Call see for each mapping, in order.  Unless visit is 0, nodes that were already visited with
 * that number are skipped.
 */
void space_visit(struct address_space *space, uint64_t visit,
		 void (*see)(void *, const struct map *), void *context);

/*
 * A node's last entry that starts at or below address, else its first.  The search is branchless.
 */
static inline const struct map *space_entry(const struct address_space *node, uint64_t address)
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
static inline const struct map *space_nearest(const struct address_space *space, uint64_t address)
{
	while (__builtin_expect(space->height, 0))
		space = space_entry(space, address)->child;
	return space_entry(space, address);
}

/* The mapping that holds address, or else one of all zeros.  It is lent until the next change. */
static inline const struct map *space_find(const struct address_space *space, uint64_t address)
{
	const struct map *map = space_nearest(space, address);

	return address - map->start < map->size ? map : space_no_map();
}
