#include "pdhist/model/space.h"

#include <stdlib.h>

#include "common/memory.h"

static size_t bytes_for(size_t maps)
{
	return sizeof(struct space) + maps * sizeof(struct map);
}

struct space *space_new(void)
{
	struct space *space = pd_alloc(1, bytes_for(1));

	space->references = 1;
	space->count = space->capacity = 1;
	return space;
}

void space_release(struct space *space)
{
	if (!--space->references)
		free(space);
}

/* A space that nobody else sees, with room for two more mappings. */
static struct space *own(struct space *space)
{
	size_t capacity = space->count + space->count / 2 + 4;

	if (space->references > 1) {
		space->references--;
		space =
		    memcpy(pd_resize(NULL, 1, bytes_for(capacity)), space, bytes_for(space->count));
		space->references = 1;
		space->capacity = capacity;
	} else if (space->count + 2 > space->capacity) {
		space = pd_resize(space, 1, bytes_for(capacity));
		space->capacity = capacity;
	}
	return space;
}

static uint64_t end_of(const struct map *map)
{
	return map->start + map->size;
}

struct space *space_insert(struct space *space, const struct map *map, uint64_t version)
{
	struct map fresh = *map, pieces[3];
	size_t count = 0;

	if (fresh.size > UINT64_MAX - fresh.start)
		fresh.size = UINT64_MAX - fresh.start;
	if (!fresh.size)
		return space;
	space = own(space);
	space->version = version;

	/* The mappings from first up to last overlap the new one. */
	size_t first = (size_t)(space_floor(space, fresh.start) - space->maps);
	size_t last = (size_t)(space_floor(space, end_of(&fresh) - 1) - space->maps) + 1;

	first += end_of(&space->maps[first]) <= fresh.start;
	if (first < last && space->maps[first].start < fresh.start) {
		pieces[count] = space->maps[first];
		pieces[count++].size = fresh.start - space->maps[first].start;
	}
	if (fresh.dso)
		pieces[count++] = fresh;
	if (first < last && end_of(&space->maps[last - 1]) > end_of(&fresh)) {
		pieces[count] = space->maps[last - 1];
		pieces[count].start = end_of(&fresh);
		pieces[count++].size = end_of(&space->maps[last - 1]) - end_of(&fresh);
	}
	memmove(&space->maps[first + count], &space->maps[last],
		(space->count - last) * sizeof(*map));
	memcpy(&space->maps[first], pieces, count * sizeof(*map));
	space->count += count - (last - first);
	return space;
}
