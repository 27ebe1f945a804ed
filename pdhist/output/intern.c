#include "pdhist/output/intern.h"

#include <stdlib.h>

/*
 * The number of the item whose first key_size bytes equal key's, which have no padding.  If there
 * is none, count is entered for it, and returned.
 */
static inline uint32_t find(struct pd_index *index, const void *items, size_t count, size_t size,
			    const void *key, size_t key_size)
{
	struct pd_probe probe = pd_index_probe(index, pd_hash_bytes(key, key_size));

	for (uint32_t n; items && pd_index_next(index, &probe, &n);)
		if (memcmp((const char *)items + n * size, key, key_size) == 0)
			return n;
	pd_index_add(index, &probe, count);
	return (uint32_t)count;
}

uint32_t intern_object(struct pd_hist *h, const struct pd_object *object)
{
	if (!memcmp(object, h->objects.items, sizeof(*object)))
		return 0;

	uint32_t n = find(&h->object_index, h->objects.items, h->objects.count, sizeof(*object),
			  object, sizeof(*object));

	if (n == h->objects.count)
		*PD_PUSH(h->objects) = *object;
	return n;
}

uint32_t intern_frame(struct pd_hist *h, const struct pd_frame *frame)
{
	if (!memcmp(frame, h->frames.items, sizeof(*frame)))
		return 0;

	uint32_t n = find(&h->frame_index, h->frames.items, h->frames.count, sizeof(*frame), frame,
			  sizeof(*frame));

	if (n == h->frames.count)
		*PD_PUSH(h->frames) = *frame;
	return n;
}

uint32_t intern_node(struct pd_hist *h, uint32_t caller, uint32_t frame)
{
	/* A stack's new nodes come in a row.  One that follows its caller needs no index. */
	if (caller + 1 == h->nodes.count)
		*PD_PUSH(h->nodes) = (struct pd_node){ .caller = caller, .frame = frame };
	if (h->nodes.items[caller + 1].caller == caller &&
	    h->nodes.items[caller + 1].frame == frame)
		return caller + 1;

	struct pd_probe probe =
	    pd_index_probe(&h->node_index, pd_hash(0, (uint64_t)caller << 32 | frame));

	for (uint32_t n; pd_index_next(&h->node_index, &probe, &n);)
		if (h->nodes.items[n].caller == caller && h->nodes.items[n].frame == frame)
			return n;
	pd_index_add(&h->node_index, &probe, h->nodes.count);
	*PD_PUSH(h->nodes) = (struct pd_node){ .caller = caller, .frame = frame };
	return (uint32_t)h->nodes.count - 1;
}

uint32_t intern_row(struct pd_hist *h, const struct pd_row *row)
{
	uint32_t n = find(&h->row_index, h->rows.items ? &h->rows.items->time : NULL, h->rows.count,
			  sizeof(*row), &row->time, ROW_IDENTITY);

	if (n == h->rows.count) {
		*PD_PUSH(h->rows) = *row;
	} else {
		h->rows.items[n].samples += row->samples;
		h->rows.items[n].period += row->period;
	}
	return n;
}

/* Each table is added to itself from the start, which never overtakes what is yet to be read. */
void intern_again(struct pd_hist *h, const uint32_t *real)
{
	size_t nr_frames = h->frames.count, nr_nodes = h->nodes.count, nr_rows = h->rows.count;
	uint32_t *frames = pd_alloc(nr_frames, sizeof(*frames));
	uint32_t *nodes = pd_alloc(nr_nodes, sizeof(*nodes));

	pd_index_free(&h->frame_index);
	pd_index_free(&h->node_index);
	pd_index_free(&h->row_index);
	h->frames.count = h->nodes.count = 1;
	h->rows.count = 0;
	for (size_t n = 1; n < nr_frames; n++) {
		struct pd_frame frame = h->frames.items[n];

		frames[n] = real[n] ? 0 : intern_frame(h, &frame);
	}
	for (size_t n = 1; n < nr_frames; n++)
		frames[n] = real[n] ? frames[real[n]] : frames[n];
	for (size_t n = 1; n < nr_nodes; n++)
		nodes[n] = intern_node(h, nodes[h->nodes.items[n].caller],
				       frames[h->nodes.items[n].frame]);
	for (size_t n = 0; n < nr_rows; n++) {
		struct pd_row row = h->rows.items[n];

		row.frame = frames[row.frame];
		row.source = frames[row.source];
		row.stack = nodes[row.stack];
		if (h->flags & PD_HIST_SAMPLES)
			h->rows.items[h->rows.count++] = row;
		else
			intern_row(h, &row);
	}
	free(frames);
	free(nodes);
}
