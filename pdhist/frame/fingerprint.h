/*
 * A fingerprint of a list of words, strong enough to be compared instead of the list.
 *
 * It is NH, the hash of UMAC, in two lanes: the sum of (a + key[n]) * (b + key[n + 1]) over the
 * pairs of words, in 128 bits.  The key is random in each run, so no input can be crafted to
 * collide: two different lists agree in a lane with a chance of 2^-64.  The lanes are then mixed
 * down to 95 bits.
 */
#pragma once

#include <stdlib.h>

#include "common/base/index.h"
#include "common/base/memory.h"

/* Zero it to begin, and free(words) to end. */
struct fingerprint_key {
	uint64_t *words;
	size_t count;
};

struct lane {
	uint64_t low, high;
};

struct fingerprinter {
	const uint64_t *key; /* what is left of it */
	struct lane lanes[2];
};

struct fingerprint {
	uint64_t most; /* never 0 */
	uint32_t rest;
} __attribute__((packed, aligned(4)));

/* Begin a list of at most so many pairs. */
static inline struct fingerprinter fingerprint_begin(struct fingerprint_key *key, size_t pairs)
{
	size_t had = key->count;

	if (had < 2 * pairs + 2) {
		key->words = pd_grow(key->words, &key->count, 2 * pairs + 2, sizeof(*key->words));
		arc4random_buf(key->words + had, (key->count - had) * sizeof(*key->words));
	}
	return (struct fingerprinter){ .key = key->words };
}

static inline void lane_add_product(struct lane *lane, uint64_t a, uint64_t b)
{
#ifdef __SIZEOF_INT128__
	unsigned __int128 sum =
	    ((unsigned __int128)lane->high << 64 | lane->low) + (unsigned __int128)a * b;

	*lane = (struct lane){ (uint64_t)sum, (uint64_t)(sum >> 64) };
#else
	uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
	uint64_t middle = a1 * b0 + (a0 * b0 >> 32), other = a0 * b1 + (uint32_t)middle;

	lane->low += a * b;
	lane->high += a1 * b1 + (middle >> 32) + (other >> 32) + (lane->low < a * b);
#endif
}

static inline void fingerprint_add(struct fingerprinter *f, uint64_t a, uint64_t b)
{
	lane_add_product(&f->lanes[0], a + f->key[0], b + f->key[1]);
	lane_add_product(&f->lanes[1], a + f->key[2], b + f->key[3]);
	f->key += 2;
}

/* The fingerprint of the list so far. */
static inline struct fingerprint fingerprint_of(const struct fingerprinter *f)
{
	uint64_t second = pd_hash(pd_hash(0, f->lanes[1].high), f->lanes[1].low);
	uint64_t first = pd_hash(pd_hash(second, f->lanes[0].high), f->lanes[0].low);

	return (struct fingerprint){ first | 1, (uint32_t)second };
}

static inline bool fingerprint_equal(struct fingerprint a, struct fingerprint b)
{
	return a.most == b.most && a.rest == b.rest;
}
