/* Nodes split when full and go when empty.  They are never merged, which costs only some depth. */
#include "pdhist/model/address_space.h"

#include <stdlib.h>

#include "common/base/memory.h"

enum { ENTRIES_MAX = 64, ROOM_STEP = 8 };

static size_t bytes_for(size_t entries)
{
	return sizeof(struct address_space) + (entries + -entries % ROOM_STEP) * sizeof(struct map);
}

static struct address_space *node_new(uint16_t height, const struct map *entries, uint16_t count)
{
	struct address_space *node = pd_alloc(1, bytes_for(count + 1U));

	node->references = 1;
	node->height = height;
	node->count = count;
	memcpy(node->maps, entries, count * sizeof(*entries));
	return node;
}

struct address_space *space_new(void)
{
	return node_new(0, space_no_map(), 0);
}

void space_release(struct address_space *space)
{
	if (--space->references)
		return;
	for (size_t n = 0; space->height && n < space->count; n++)
		space_release(space->maps[n].child);
	free(space);
}

/* Copy the node if it is shared, and make room in it for one more entry. */
static struct address_space *own(struct address_space *node)
{
	if (node->references == 1)
		return node->count % ROOM_STEP ? node
					       : pd_resize(node, 1, bytes_for(node->count + 1U));
	node->references--;
	for (size_t n = 0; node->height && n < node->count; n++)
		space_share(node->maps[n].child);
	return node_new(node->height, node->maps, node->count);
}

static struct map entry_for(struct address_space *child)
{
	return (struct map){ .start = child->maps[0].start, .child = child };
}

/* Move the upper half of a full node to a new one. */
static struct address_space *split(struct address_space *node)
{
	node->count = ENTRIES_MAX / 2;
	return node_new(node->height, node->maps + node->count, ENTRIES_MAX / 2);
}

/* Add map, or replace the one with its start.  The result may be full, for the caller to split. */
static struct address_space *put(struct address_space *node, const struct map *map)
{
	struct map entry = *map;

	node = own(node);

	size_t at = (size_t)(space_entry(node, map->start) - node->maps);

	if (node->height) {
		struct address_space *child = put(node->maps[at].child, map);

		node->maps[at++] = entry_for(child);
		if (child->count < ENTRIES_MAX)
			return node;
		entry = entry_for(split(child));
	} else if (node->count && node->maps[at].start == map->start) {
		node->maps[at] = entry;
		return node;
	} else {
		at += node->count && node->maps[at].start < map->start;
	}
	memmove(&node->maps[at + 1], &node->maps[at], (node->count++ - at) * sizeof(entry));
	node->maps[at] = entry;
	return node;
}

static struct address_space *put_in_root(struct address_space *root, const struct map *map)
{
	root = put(root, map);
	if (root->count < ENTRIES_MAX)
		return root;

	struct map halves[] = { entry_for(root), entry_for(split(root)) };

	return node_new((uint16_t)(root->height + 1), halves, 2);
}

/* Drop the mappings that start from first to last.  NULL if none is left. */
static struct address_space *drop(struct address_space *node, uint64_t first, uint64_t last)
{
	uint16_t kept = 0;

	node = own(node);
	for (size_t n = 0; n < node->count; n++) {
		struct map entry = node->maps[n];
		uint64_t limit = !node->height	       ? entry.start
				 : n + 1 < node->count ? node->maps[n + 1].start - 1
						       : UINT64_MAX;

		if (limit < first || entry.start > last) {
			node->maps[kept++] = entry;
		} else if (node->height && entry.start >= first && limit <= last) {
			space_release(entry.child);
		} else if (node->height) {
			struct address_space *child = drop(entry.child, first, last);

			if (child)
				node->maps[kept++] = entry_for(child);
		}
	}
	node->count = kept;
	if (kept)
		return node;
	free(node);
	return NULL;
}

static struct map floor_of(const struct address_space *node, uint64_t address)
{
	while (node->height)
		node = space_entry(node, address)->child;
	return *space_entry(node, address);
}

struct address_space *space_insert(struct address_space *space, const struct map *map,
				   uint64_t version)
{
	struct map fresh = *map;

	if (fresh.size > UINT64_MAX - fresh.start)
		fresh.size = UINT64_MAX - fresh.start;
	if (!fresh.size)
		return space;

	uint64_t end = fresh.start + fresh.size;
	struct map below = *space_find(space, fresh.start), above = floor_of(space, end - 1);

	if (above.size && above.start - fresh.start < fresh.size) {
		space = drop(space, fresh.start, end - 1);
		space = space ? space : space_new();
	}
	if (below.size && below.start < fresh.start) {
		below.size = fresh.start - below.start;
		space = put_in_root(space, &below);
	}
	if (above.start < end && above.start + above.size > end) {
		above.size -= end - above.start;
		above.start = end;
		space = put_in_root(space, &above);
	}
	space = fresh.dso ? put_in_root(space, &fresh) : own(space);
	space->version = version;
	return space;
}

void space_visit(struct address_space *space, uint64_t visit,
		 void (*see)(void *, const struct map *), void *context)
{
	if (visit && space->visit == visit)
		return;
	space->visit = visit;
	for (size_t n = 0; n < space->count; n++)
		if (space->height)
			space_visit(space->maps[n].child, visit, see, context);
		else
			see(context, &space->maps[n]);
}
