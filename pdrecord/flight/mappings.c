/*
 * Pruning the MMAP and KSYMBOL records that --last keeps, which lie end to end, the oldest first.
 */
#include "pdrecord/flight/sideband.h"

#include <stdlib.h>

struct mapping {
	size_t offset; /* of its record */
	uint64_t start, end;
	bool is_kept;
};

static struct mapping mapping_at(const struct pd_buffer *records, size_t offset)
{
	struct pd_record rec = pd_record_at(records->data + offset);
	struct pd_cursor c = pd_body(&rec);
	bool is_symbol = rec.type == PERF_RECORD_KSYMBOL;

	pd_take(&c, is_symbol ? 0 : 2, sizeof(int32_t));

	uint64_t start = pd_u64(&c), size = is_symbol ? pd_u32(&c) : pd_u64(&c);
	bool is_removal =
	    is_symbol && pd_u32(&c) && pd_load16(c.pos - 2) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;

	return (struct mapping){ offset, start, start + size < start ? UINT64_MAX : start + size,
				 !is_removal };
}

static void keep(struct pd_buffer *records, size_t offset, size_t *kept)
{
	size_t size = pd_record_at(records->data + offset).size;

	memmove(records->data + *kept, records->data + offset, size);
	*kept += size;
}

static void shrink(struct pd_buffer *records, size_t size)
{
	records->data = pd_resize(records->data, size + 1, 1);
	records->size = records->capacity = size;
}

static int compare_addresses(const void *left, const void *right)
{
	return PD_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The first of the sorted addresses that is not below this one. */
static size_t place_of(const uint64_t *addresses, size_t count, uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (addresses[middle] < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* The first piece from that one on which nothing covers yet.  The way there is shortened. */
static size_t first_uncovered(size_t *next, size_t piece)
{
	while (next[piece] != piece)
		piece = next[piece] = next[next[piece]];
	return piece;
}

/* All their ends cut the addresses into pieces, which they then cover from the newest back. */
static void find_hidden(struct mapping *all, size_t count)
{
	uint64_t *ends = pd_alloc(2 * count, sizeof(*ends));
	size_t *next = pd_alloc(2 * count, sizeof(*next));

	for (size_t n = 0; n < 2 * count; n++) {
		ends[n] = n % 2 ? all[n / 2].end : all[n / 2].start;
		next[n] = n;
	}
	qsort(ends, 2 * count, sizeof(*ends), compare_addresses);
	for (struct mapping *m = all + count; m-- > all;) {
		size_t piece = place_of(ends, 2 * count, m->start);
		size_t end = place_of(ends, 2 * count, m->end);
		bool shows = false;

		while ((piece = first_uncovered(next, piece)) < end) {
			next[piece] = piece + 1;
			shows = true;
		}
		m->is_kept &= shows;
	}
	free(ends);
	free(next);
}

void mappings_drop_hidden(struct pd_buffer *records)
{
	PD_ARRAY(struct mapping) all = { 0 };
	size_t kept = 0;

	for (size_t at = 0; at < records->size; at += pd_record_at(records->data + at).size)
		*PD_PUSH(all) = mapping_at(records, at);
	if (all.count)
		find_hidden(all.items, all.count);
	for (size_t n = 0; n < all.count; n++)
		if (all.items[n].is_kept)
			keep(records, all.items[n].offset, &kept);
	shrink(records, kept);
	free(all.items);
}

void mappings_drop_oldest(struct pd_buffer *records, size_t size, bool only_data)
{
	size_t kept = 0;

	for (size_t at = 0, next; at < records->size; at = next) {
		struct pd_record rec = pd_record_at(records->data + at);

		next = at + rec.size;
		if (kept + records->size - at <= size ||
		    (only_data && !(rec.misc & PERF_RECORD_MISC_MMAP_DATA)))
			keep(records, at, &kept);
	}
	shrink(records, kept);
}
