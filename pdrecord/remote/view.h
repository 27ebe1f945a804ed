/*
 * A process's memory during one reading.  It is copied in blocks, each once, and as a system call
 * costs far more than a block, those that are announced come together.
 */
#pragma once

#include "common/base/memory.h"
#include "pdrecord/remote/thread.h"

enum { VIEW_BLOCK = 1024, VIEW_BLOCKS = 512, VIEW_BATCH = 256 };

struct view { /* zero it to begin */
	struct remote_thread thread;
	bool failed; /* some read since view_begin() gave zeros, as its bytes are not there */
	bool was_denied;
	size_t budget;

	uint64_t turn;
	size_t used, fetched; /* the blocks between these are announced */
	struct view_slot {
		uint64_t turn;
		uint16_t block;
	} slots[2 * VIEW_BLOCKS];
	uint64_t addresses[VIEW_BLOCKS];
	bool missing[VIEW_BLOCKS];
	unsigned char blocks[VIEW_BLOCKS][VIEW_BLOCK];
};

void view_begin(struct view *v, struct remote_thread thread);

/* These bytes may soon be read.  It does no harm if they are not there. */
void view_announce(struct view *v, uint64_t address, size_t size);

/* The same for a range that is read in order, which costs nothing if its start is at hand. */
void view_read_ahead(struct view *v, uint64_t address, size_t size);

/* Lend the bytes from that address to the end of its block, until the next read.  Or NULL. */
const unsigned char *view_lend(struct view *v, uint64_t address);

void view_copy(struct view *v, uint64_t address, void *bytes, size_t size);

/* The same, but quicker for a small and constant size. */
static inline void view_read(struct view *v, uint64_t address, void *bytes, size_t size)
{
	const unsigned char *at =
	    address % VIEW_BLOCK + size <= VIEW_BLOCK ? view_lend(v, address) : NULL;

	if (at)
		memcpy(bytes, at, size);
	else
		view_copy(v, address, bytes, size);
}

/* Copy a text that ends in a NUL, cut to fit. */
void view_text(struct view *v, uint64_t address, char *text, size_t room);

static inline uint8_t view_byte(struct view *v, uint64_t address)
{
	uint8_t byte;

	view_read(v, address, &byte, sizeof(byte));
	return byte;
}

static inline uint16_t view_short(struct view *v, uint64_t address)
{
	uint16_t number;

	view_read(v, address, &number, sizeof(number));
	return number;
}

static inline uint64_t view_word(struct view *v, uint64_t address)
{
	uint64_t word;

	view_read(v, address, &word, sizeof(word));
	return word;
}

static inline int32_t view_int(struct view *v, uint64_t address)
{
	int32_t number;

	view_read(v, address, &number, sizeof(number));
	return number;
}
