#include "pdrecord/remote/view.h"

#include <sys/param.h>
#include <sys/uio.h>

#include "common/base/index.h"

/* In blocks.  It bounds the time that any content can cost. */
enum { BUDGET = 1 << 17, CALL_COST = 4 };

enum { KEPT_SIZE_MAX = 16 * VIEW_BLOCK }; /* a larger range is copied straight to its place */

static bool spend(struct view *v, size_t blocks)
{
	bool has_some = v->budget;

	v->budget -= MIN(v->budget, CALL_COST + blocks);
	return has_some;
}

static void forget(struct view *v)
{
	v->turn++;
	v->used = v->fetched = 0;
}

void view_begin(struct view *v, struct remote_thread thread)
{
	v->thread = thread;
	v->failed = v->was_denied = false;
	v->budget = BUDGET;
	forget(v);
}

/* A call stops at the first block that is not there. */
static void fetch(struct view *v)
{
	while (v->fetched < v->used) {
		size_t count = MIN(v->used - v->fetched, VIEW_BATCH), ranges = 0;
		struct iovec here = { v->blocks[v->fetched], count * VIEW_BLOCK },
			     there[VIEW_BATCH];
		const uint64_t *addresses = v->addresses + v->fetched;
		ssize_t got = 0;

		for (size_t n = 0; n < count; n++)
			if (n && addresses[n] == addresses[n - 1] + VIEW_BLOCK)
				there[ranges - 1].iov_len += VIEW_BLOCK;
			else /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
				there[ranges++] =
				    (struct iovec){ (void *)(uintptr_t)addresses[n], VIEW_BLOCK };
		if (spend(v, count)) {
			got = process_vm_readv(v->thread.tid, &here, 1, there, ranges, 0);
			v->was_denied |= got < 0 && remote_was_denied();
		}

		size_t whole = got > 0 ? (size_t)got / VIEW_BLOCK : 0;

		v->fetched += whole;
		if (whole < count)
			v->missing[v->fetched++] = true;
	}
}

/* A block that is new has no place if all are in use, and is then given as VIEW_BLOCKS. */
static size_t block_at(struct view *v, uint64_t address)
{
	uint64_t start = address - address % VIEW_BLOCK;

	for (size_t n = (size_t)pd_hash(0, start);; n++) {
		struct view_slot *slot = &v->slots[n % PD_COUNT(v->slots)];

		if (slot->turn != v->turn && v->used == VIEW_BLOCKS)
			return VIEW_BLOCKS;
		if (slot->turn != v->turn) {
			*slot = (struct view_slot){ v->turn, (uint16_t)v->used };
			v->addresses[v->used] = start;
			v->missing[v->used] = false;
			return v->used++;
		}
		if (v->addresses[slot->block] == start)
			return slot->block;
	}
}

void view_announce(struct view *v, uint64_t address, size_t size)
{
	for (size_t at = 0; at < address % VIEW_BLOCK + size && v->used < VIEW_BLOCKS;
	     at += VIEW_BLOCK)
		block_at(v, address + at);
}

void view_read_ahead(struct view *v, uint64_t address, size_t size)
{
	if (v->used == VIEW_BLOCKS)
		forget(v);
	if (block_at(v, address) >= v->fetched)
		view_announce(v, address, size);
}

/* The next block may not be there, so it is read only if the text goes on into it. */
void view_text(struct view *v, uint64_t address, char *text, size_t room)
{
	size_t size = 0;

	text[0] = '\0';
	while (size + 1 < room && strlen(text) == size) {
		size_t part = MIN(room - 1 - size, VIEW_BLOCK - (address + size) % VIEW_BLOCK);

		view_copy(v, address + size, text + size, part);
		text[size += part] = '\0';
	}
}

const unsigned char *view_lend(struct view *v, uint64_t address)
{
	size_t block = block_at(v, address);

	if (block == VIEW_BLOCKS) {
		forget(v);
		block = block_at(v, address);
	}
	if (block >= v->fetched)
		fetch(v);
	v->failed |= v->missing[block];
	return v->missing[block] ? NULL : v->blocks[block] + address % VIEW_BLOCK;
}

static bool copy_blocks(struct view *v, uint64_t address, unsigned char *bytes, size_t size)
{
	view_announce(v, address, size);
	for (size_t done = 0, part; done < size; done += part) {
		const unsigned char *at = view_lend(v, address + done);

		if (!at)
			return false;
		part = MIN(size - done, VIEW_BLOCK - (address + done) % VIEW_BLOCK);
		memcpy(bytes + done, at, part);
	}
	return true;
}

void view_copy(struct view *v, uint64_t address, void *bytes, size_t size)
{
	if (size <= KEPT_SIZE_MAX ? copy_blocks(v, address, bytes, size)
				  : spend(v, size / VIEW_BLOCK) &&
					remote_read(v->thread, address, bytes, size) == size)
		return;
	v->failed = true;
	memset(bytes, 0, size);
}
