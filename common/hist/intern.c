/* Adding to the tables.  A loaded one is indexed when it is first added to. */
#include "common/hist/hist.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/message.h"

static void enter(struct pd_index *index, uint64_t hash, size_t item)
{
	struct pd_probe probe = pd_index_probe(index, hash);

	for (uint32_t n; pd_index_next(index, &probe, &n);)
		continue;
	pd_index_add(index, &probe, item);
}

uint32_t pd_hist_string(struct pd_hist *h, const char *text)
{
	for (uint32_t n = h->string_index.count; n < h->strings.count; n++)
		enter(&h->string_index,
		      pd_hash_bytes(pd_hist_text(h, n), strlen(pd_hist_text(h, n)) + 1), n);

	size_t size = strlen(text) + 1;
	struct pd_probe probe = pd_index_probe(&h->string_index, pd_hash_bytes(text, size));

	for (uint32_t n; pd_index_next(&h->string_index, &probe, &n);)
		if (strcmp(pd_hist_text(h, n), text) == 0)
			return n;
	if (h->text.size + size > UINT32_MAX)
		pd_fail("the names take more than 4 GB, which is the limit");
	pd_index_add(&h->string_index, &probe, h->strings.count);
	*PD_PUSH(h->strings) = (uint32_t)h->text.size;
	pd_put(&h->text, text, size);
	return (uint32_t)h->strings.count - 1;
}

/*
 * The number of the item whose first key_size bytes equal key's, which have no padding.  If there
 * is none, count is entered for it, and returned.
 */
static inline uint32_t find(struct pd_index *index, const void *items, size_t count, size_t size,
			    const void *key, size_t key_size)
{
	for (size_t n = index->count; n < count; n++)
		enter(index, pd_hash_bytes((const char *)items + n * size, key_size), n);

	struct pd_probe probe = pd_index_probe(index, pd_hash_bytes(key, key_size));

	for (uint32_t n; items && pd_index_next(index, &probe, &n);)
		if (memcmp((const char *)items + n * size, key, key_size) == 0)
			return n;
	pd_index_add(index, &probe, count);
	return (uint32_t)count;
}

uint32_t pd_hist_object(struct pd_hist *h, const struct pd_object *object)
{

	uint32_t n = find(&h->object_index, h->objects.items, h->objects.count, sizeof(*object),
			  object, sizeof(*object));

	if (n == h->objects.count)
		*PD_PUSH(h->objects) = *object;
	return n;
}

uint32_t pd_hist_frame(struct pd_hist *h, const struct pd_frame *frame)
{

	uint32_t n = find(&h->frame_index, h->frames.items, h->frames.count, sizeof(*frame), frame,
			  sizeof(*frame));

	if (n == h->frames.count)
		*PD_PUSH(h->frames) = *frame;
	return n;
}

uint32_t pd_hist_node(struct pd_hist *h, uint32_t caller, uint32_t frame)
{
	if (caller < h->loaded_nodes && frame < h->loaded_frames) { /* or else none is equal */
		for (size_t n = 1; n < h->loaded_nodes; n++)
			enter(&h->node_index, pd_node_hash(h->nodes.items[n]), n);
		h->loaded_nodes = 0;
	}
	/* A stack's new nodes come in a row.  One that follows its caller needs no index. */
	if (caller + 1 == h->nodes.count)
		*PD_PUSH(h->nodes) = (struct pd_node){ .caller = caller, .frame = frame };
	if (h->nodes.items[caller + 1].caller == caller &&
	    h->nodes.items[caller + 1].frame == frame)
		return caller + 1;

	struct pd_probe probe =
	    pd_index_probe(&h->node_index, pd_node_hash((struct pd_node){ caller, frame }));

	for (uint32_t n; pd_index_next(&h->node_index, &probe, &n);)
		if (h->nodes.items[n].caller == caller && h->nodes.items[n].frame == frame)
			return n;
	pd_index_add(&h->node_index, &probe, h->nodes.count);
	*PD_PUSH(h->nodes) = (struct pd_node){ .caller = caller, .frame = frame };
	return (uint32_t)h->nodes.count - 1;
}

struct pd_distribution *pd_hist_distribution(struct pd_hist *h, uint32_t row)
{
	if (!h->rows.items[row].distribution) {
		*PD_PUSH(h->distributions) = (struct pd_distribution){ 0 };
		h->rows.items[row].distribution = (uint32_t)h->distributions.count;
	}
	return &h->distributions.items[h->rows.items[row].distribution - 1];
}

/* When the rows are entered anew, two may become one. */
static void absorb(struct pd_hist *h, uint32_t row, uint32_t distribution)
{
	struct pd_distribution old = h->distributions.items[distribution - 1];

	h->distributions.items[distribution - 1] = (struct pd_distribution){ 0 };
	pd_distribution_add(pd_hist_distribution(h, row), &old);
	free(old.buckets.items);
}

static inline uint64_t hash_row(const struct pd_row *row)
{
	return pd_hash_bytes(&row->time, PD_ROW_IDENTITY);
}

/* All of h's rows must be in the index. */
static inline uint32_t add_row(struct pd_hist *h, const struct pd_row *row, uint64_t hash)
{
	struct pd_probe probe = pd_index_probe(&h->row_index, hash);

	for (uint32_t n; pd_index_next(&h->row_index, &probe, &n);) {
		struct pd_row *equal = &h->rows.items[n];

		if (memcmp(&equal->time, &row->time, PD_ROW_IDENTITY) != 0)
			continue;
		equal->samples += row->samples;
		equal->period += row->period;
		equal->nested += row->nested;
		equal->recursive += row->recursive;
		if (row->distribution)
			absorb(h, n, row->distribution);
		return n;
	}
	pd_index_add(&h->row_index, &probe, h->rows.count);
	*PD_PUSH(h->rows) = *row;
	return (uint32_t)h->rows.count - 1;
}

/* The rows beyond those in the index are added again.  That can only move them down. */
void pd_hist_settle_rows(struct pd_hist *h)
{
	size_t next = h->row_index.count, end = h->rows.count;

	pd_index_reserve(&h->row_index, end);
	h->rows.count = next;
	while (next < end) {
		size_t count = MIN(end - next, PD_ROWS_BATCH);
		uint64_t hashes[PD_ROWS_BATCH];

		for (size_t n = 0; n < count; n++) {
			hashes[n] = hash_row(&h->rows.items[next + n]);
			pd_index_prefetch(&h->row_index, hashes[n]);
		}
		for (size_t n = 0; n < count; n++)
			add_row(h, &h->rows.items[next++], hashes[n]);
	}
}

uint32_t pd_hist_row(struct pd_hist *h, const struct pd_row *row)
{
	if (h->row_index.count < h->rows.count)
		pd_hist_settle_rows(h);
	return add_row(h, row, hash_row(row));
}
