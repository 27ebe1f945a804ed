/* From an address in a mapping to a frame of the histogram.  Each distinct one is named once. */
#ifndef PDHIST_NAMER_H
#define PDHIST_NAMER_H

#include "pdhist/keys.h"
#include "pdhist/symbol/resolver.h"

struct place {
	struct dso *dso;
	uint64_t offset;
};

/* The cache forgets rather than grow past a bound: a miss only costs naming a place again. */
struct place_slot {
	uint64_t offset;
	uint32_t dso; /* its place_tag(), which is never the 0 of an empty slot */
	uint32_t frame;
};

struct namer {
	struct pd_hist *hist;
	struct resolver resolver;
	unsigned details;
	uint64_t offset_mask; /* 0 if the dso alone decides the frame */

	struct place_slot *slots;
	unsigned shift; /* leaves a slot's number of a hash */
	size_t misses;
	PD_ARRAY(uint32_t) objects; /* by the dso's number */
};

/* The caller sets up namer->resolver. */
void namer_init(struct namer *namer, struct pd_hist *hist, unsigned details);
void namer_free(struct namer *namer);

static inline struct place namer_place(const struct namer *namer, const struct space *space,
				       uint64_t address)
{
	const struct map *map = space_find(space, address);

	return (struct place){ .dso = map->dso,
			       .offset = (address + map->delta) & namer->offset_mask };
}

static inline uint32_t place_tag(struct place place)
{
	return place.dso ? place.dso->number + 2 : 1;
}

static inline struct place_slot *namer_slot(const struct namer *namer, struct place place)
{
	uint64_t key = place.offset + (uint64_t)(uintptr_t)place.dso * 0x10001;

	return &namer->slots[key * 0x9e3779b97f4a7c15 >> namer->shift];
}

uint32_t namer_miss(struct namer *namer, struct place place);

static inline uint32_t namer_frame(struct namer *namer, struct place place)
{
	const struct place_slot *slot = namer_slot(namer, place);

	if (slot->offset == place.offset && slot->dso == place_tag(place))
		return slot->frame;
	return namer_miss(namer, place);
}

#endif
