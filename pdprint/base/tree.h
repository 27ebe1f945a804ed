/*
 * A prefix tree of named frames.  Node 0 is the root, and parents have lower numbers than children.
 */
#pragma once

#include "common/base/index.h"
#include "common/base/memory.h"

struct tree_node {
	uint32_t parent;
	uint32_t name;		 /* unique among its siblings */
	uint32_t child, sibling; /* the first and the next, or 0 */
	uint32_t item;		 /* for the tree's owner; 0 at first */
};

struct tree {
	PD_ARRAY(struct tree_node) nodes;
	struct pd_index index; /* of all but first children, so a chain costs no hashing */
};

void tree_init(struct tree *t, size_t room); /* with room for so many nodes */
void tree_free(struct tree *t);

uint32_t tree_later_child(struct tree *t, uint32_t parent, uint32_t name);

/* Find the child of that name, or add it as the node with the highest number. */
static inline uint32_t tree_child(struct tree *t, uint32_t parent, uint32_t name)
{
	uint32_t first = t->nodes.items[parent].child;

	if (first)
		return t->nodes.items[first].name == name ? first
							  : tree_later_child(t, parent, name);
	first = t->nodes.items[parent].child = (uint32_t)t->nodes.count;
	*PD_PUSH(t->nodes) = (struct tree_node){ .parent = parent, .name = name };
	return first;
}

/*
 * Order siblings by falling weight (given by node, or NULL), then by name.
 * Nothing may be added afterwards.
 */
void tree_sort(struct tree *t, const uint64_t *weights);

/* The node that follows in a walk from the root, parents first; 0 at the end. */
static inline uint32_t tree_step(const struct tree *t, uint32_t node, bool into_children)
{
	const struct tree_node *nodes = t->nodes.items;

	if (into_children && nodes[node].child)
		return nodes[node].child;
	while (node && !nodes[node].sibling)
		node = nodes[node].parent;
	return nodes[node].sibling;
}

static inline uint32_t tree_next(const struct tree *t, uint32_t node)
{
	return tree_step(t, node, true);
}
