/*
 * A hash index over an array that the caller owns.  It stores item numbers and their hashes;
 * the caller compares the candidates:
 *
 *	struct pd_probe p = pd_index_probe(&index, hash);
 *	for (uint32_t n; pd_index_next(&index, &p, &n);)
 *		if (equal(&items[n], wanted))
 *			return n;
 *	pd_index_add(&index, &p, count);
 *
 * Zero an index to begin, and pd_index_free() it to end; it may then be used again.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pd_slot {
	uint32_t hash;
	uint32_t item; /* its number plus 1; 0 in an empty slot */
};

struct pd_index {
	struct pd_slot *slots;
	uint32_t mask, count;
};

struct pd_probe {
	uint32_t hash, at;
};

/* Fold one more word into a hash; start from 0.  Every bit of the result is usable. */
static inline uint64_t pd_hash(uint64_t hash, uint64_t word)
{
	uint64_t mixed = (hash ^ word ^ 0x2545f4914f6cdd1d) * 0x9e3779b97f4a7c15;
	mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
	return mixed ^ mixed >> 32;
}

uint64_t pd_hash_bytes(const void *data, size_t size);
void pd_index_grow(struct pd_index *index);
void pd_index_reserve(struct pd_index *index, size_t count); /* room for so many items in all */
void pd_index_free(struct pd_index *index);

static inline void pd_index_prefetch(const struct pd_index *index, uint64_t hash)
{
	if (index->slots)
		__builtin_prefetch(&index->slots[(uint32_t)hash & index->mask]);
}

static inline struct pd_probe pd_index_probe(struct pd_index *index, uint64_t hash)
{
	if (index->count >= index->mask / 2)
		pd_index_grow(index);
	return (struct pd_probe){ .hash = (uint32_t)hash, .at = (uint32_t)hash & index->mask };
}

static inline bool pd_index_next(const struct pd_index *index, struct pd_probe *p, uint32_t *item)
{
	while (index->slots[p->at].item) {
		struct pd_slot slot = index->slots[p->at];
		p->at = (p->at + 1) & index->mask;
		if (slot.hash == p->hash) {
			*item = slot.item - 1;
			return true;
		}
	}
	return false;
}

/* Only after pd_index_next() has said false, with no other use of the index in between. */
static inline void pd_index_add(struct pd_index *index, const struct pd_probe *p, size_t item)
{
	index->slots[p->at] = (struct pd_slot){ .hash = p->hash, .item = (uint32_t)item + 1 };
	index->count++;
}
