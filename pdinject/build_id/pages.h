/*
 * The pages that were sampled lately: at least the last 32,768 distinct ones, in fixed memory.
 * A page is an address without its low 12 bits.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PAGE_BITS = 12, PAGES_SLOT_BITS = 16, PAGES_SLOTS = 1 << PAGES_SLOT_BITS };

struct pages {
	uint64_t *young, *old; /* hash sets of page + 1; when young fills, it becomes old */
	size_t count;	       /* in young */
};

void pages_init(struct pages *p);
void pages_free(struct pages *p);

/* The slot that has page, or the empty one where it belongs. */
static inline size_t pages_slot(const uint64_t *set, uint64_t page)
{
	size_t at = (size_t)(page * 0x9e3779b97f4a7c15 >> (64 - PAGES_SLOT_BITS));

	while (set[at] && set[at] != page + 1)
		at = (at + 1) % PAGES_SLOTS;
	return at;
}

bool pages_add_slowly(struct pages *p, uint64_t page);

/* True if the page is new. */
static inline bool pages_add(struct pages *p, uint64_t page)
{
	return !p->young[pages_slot(p->young, page)] && pages_add_slowly(p, page);
}

bool pages_any(const struct pages *p, uint64_t first, uint64_t last);
