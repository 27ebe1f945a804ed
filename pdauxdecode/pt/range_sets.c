/* A set is a treap of the addresses at which ranges begin and end.  Nodes are numbered from 1. */
#include "pdauxdecode/pt/range_sets.h"

#include <stdlib.h>

enum side { LOWER, HIGHER };

static struct range_node *node_at(const struct range_sets *sets, uint32_t number)
{
	return &sets->nodes.items[number - 1];
}

static uint32_t add(struct range_sets *sets, struct range_node node)
{
	*PD_PUSH(sets->nodes) = node;
	return (uint32_t)sets->nodes.count;
}

/* Random priorities keep the depth logarithmic for any input, and affect no result. */
static uint32_t leaf(struct range_sets *sets, uint64_t start, uint32_t item)
{
	return add(sets, (struct range_node){ start, item, arc4random(), { 0 } });
}

/* Give a node another child, copying the node first if a finished set shares it. */
static uint32_t with_child(struct range_sets *sets, uint32_t number, enum side side, uint32_t child)
{
	if (node_at(sets, number)->sides[side] == child)
		return number;
	if (number <= sets->shared)
		number = add(sets, *node_at(sets, number));
	node_at(sets, number)->sides[side] = child;
	return number;
}

/* The nodes on one side of address. */
static uint32_t part(struct range_sets *sets, uint32_t tree, enum side side, uint64_t address)
{
	if (!tree)
		return RANGE_SET_EMPTY;

	struct range_node node = *node_at(sets, tree);

	if (side == LOWER ? node.start >= address : node.start <= address)
		return part(sets, node.sides[side], side, address);
	return with_child(sets, tree, !side, part(sets, node.sides[!side], side, address));
}

static uint32_t join(struct range_sets *sets, uint32_t lower, uint32_t higher)
{
	if (!lower || !higher)
		return lower ? lower : higher;

	struct range_node low = *node_at(sets, lower), high = *node_at(sets, higher);

	return low.priority > high.priority
		   ? with_child(sets, lower, HIGHER, join(sets, low.sides[HIGHER], higher))
		   : with_child(sets, higher, LOWER, join(sets, lower, high.sides[LOWER]));
}

uint32_t range_set_put(struct range_sets *sets, uint32_t set, struct range range)
{
	if (range.start >= range.end)
		return set;
	sets->shared = sets->nodes.count;

	uint32_t lower = part(sets, set, LOWER, range.start);
	uint32_t higher = part(sets, set, HIGHER, range.end);

	lower = join(sets, lower, leaf(sets, range.start, range.item));
	lower = join(sets, lower, leaf(sets, range.end, range_set_find(sets, set, range.end).item));
	return join(sets, lower, higher);
}

struct range range_set_find(const struct range_sets *sets, uint32_t set, uint64_t address)
{
	struct range found = { 0, UINT64_MAX, 0 };

	while (set) {
		const struct range_node *node = node_at(sets, set);

		if (node->start <= address) {
			found.start = node->start;
			found.item = node->item;
		} else {
			found.end = node->start;
		}
		set = node->sides[node->start <= address ? HIGHER : LOWER];
	}
	return found;
}
