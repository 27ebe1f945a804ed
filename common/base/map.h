/* A hash table from integers to pointers, which the caller owns.  Zero it to begin. */
#pragma once

#include "common/base/index.h"

struct pd_map {
	struct pd_map_slot {
		uint64_t key;
		void *value; /* NULL in an empty slot */
	} * slots;
	size_t mask, count;
};

/* The slot that has the key, or else the empty one that would.  The map must have slots. */
static inline struct pd_map_slot *pd_map_slot(const struct pd_map *map, uint64_t key)
{
	size_t at = (size_t)pd_hash(0, key) & map->mask;

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & map->mask;
	return &map->slots[at];
}

static inline void *pd_map_get(const struct pd_map *map, uint64_t key) /* NULL if it is absent */
{
	return map->count ? pd_map_slot(map, key)->value : NULL;
}

/* Set the key's value, or remove the key if value is NULL.  Gives the old value, or NULL. */
void *pd_map_set(struct pd_map *map, uint64_t key, void *value);

/* The next value, in no useful order; NULL at the end.  *at begins as 0.  Set no key meanwhile. */
static inline void *pd_map_next(const struct pd_map *map, size_t *at)
{
	while (map->count && *at <= map->mask)
		if (map->slots[(*at)++].value)
			return map->slots[*at - 1].value;
	return NULL;
}

/* Pass each value to `release`, unless that is NULL.  The map may then be used again. */
void pd_map_free(struct pd_map *map, void (*release)(void *value));
