#include "common/base/map.h"

#include <stdlib.h>

#include "common/base/memory.h"

static void grow(struct pd_map *map)
{
	struct pd_map old = *map;

	map->mask = old.slots ? 2 * old.mask + 1 : 15;
	map->slots = pd_alloc(map->mask + 1, sizeof(*map->slots));
	for (size_t n = 0; old.slots && n <= old.mask; n++)
		if (old.slots[n].value)
			*pd_map_slot(map, old.slots[n].key) = old.slots[n];
	free(old.slots);
}

/* A search stops at an empty slot, so the keys that follow a new one are placed again. */
static void close_gap(struct pd_map *map, size_t at)
{
	while (map->slots[at = (at + 1) & map->mask].value) {
		struct pd_map_slot moved = map->slots[at];

		map->slots[at].value = NULL;
		*pd_map_slot(map, moved.key) = moved;
	}
}

void *pd_map_set(struct pd_map *map, uint64_t key, void *value)
{
	if (map->count >= map->mask / 2)
		grow(map);

	struct pd_map_slot *slot = pd_map_slot(map, key);
	void *old = slot->value;

	*slot = (struct pd_map_slot){ key, value };
	map->count = map->count - (old != NULL) + (value != NULL);
	if (old && !value)
		close_gap(map, (size_t)(slot - map->slots));
	return old;
}

void pd_map_free(struct pd_map *map, void (*release)(void *value))
{
	size_t at = 0;

	for (void *value; release && (value = pd_map_next(map, &at));)
		release(value);
	free(map->slots);
	*map = (struct pd_map){ 0 };
}
