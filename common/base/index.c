#include "common/base/index.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/message.h"

uint64_t pd_hash_bytes(const void *data, size_t size)
{
	const unsigned char *p = data;
	uint64_t hash = size, tail = 0;

	for (uint64_t word; size >= 8; p += 8, size -= 8) {
		memcpy(&word, p, sizeof(word));
		hash = (hash ^ word) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 29;
	}
	while (size)
		tail = tail << 8 | p[--size];
	return pd_hash(hash * 0xd6e8feb86659fd93, tail);
}

static void resize(struct pd_index *index, uint32_t mask)
{
	struct pd_slot *slots = pd_alloc((size_t)mask + 1, sizeof(*slots));

	for (size_t n = 0; index->slots && n <= index->mask; n++) {
		if (!index->slots[n].item)
			continue;
		uint32_t at = index->slots[n].hash & mask;
		while (slots[at].item)
			at = (at + 1) & mask;
		slots[at] = index->slots[n];
	}
	free(index->slots);
	index->slots = slots;
	index->mask = mask;
}

void pd_index_grow(struct pd_index *index)
{
	if (index->mask >= UINT32_MAX / 2)
		pd_fail("more than %u distinct items in one table", index->count);

	/* Fourfold while small, since every step moves all that came before. */
	resize(index, index->mask < 1 << 16 ? index->mask << 2 | 15 : index->mask << 1 | 1);
}

void pd_index_reserve(struct pd_index *index, size_t count)
{
	uint32_t mask = index->mask | 15;

	while (mask / 2 <= count && mask < UINT32_MAX / 2)
		mask = mask << 1 | 1;
	if (mask > index->mask)
		resize(index, mask);
}

void pd_index_free(struct pd_index *index)
{
	free(index->slots);
	*index = (struct pd_index){ 0 };
}
