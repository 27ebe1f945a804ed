#include "common/hist.h"

#include <stdlib.h>

#include "common/message.h"

void pd_hist_init(struct pd_hist *h)
{
	*h = (struct pd_hist){ 0 };
	pd_hist_string(h, "");
	pd_hist_object(h, &(struct pd_object){ 0 });
	pd_hist_frame(h, &(struct pd_frame){ 0 });
	/* Not through pd_hist_node(), since a stack of frame 0 is not the empty one. */
	*PD_PUSH(h->nodes) = (struct pd_node){ 0 };
}

void pd_hist_free(struct pd_hist *h)
{
	free(h->events.items);
	free(h->strings.items);
	free(h->objects.items);
	free(h->frames.items);
	free(h->nodes.items);
	free(h->rows.items);
	free(h->thread_counts.items);
	free(h->text.data);
	pd_index_free(&h->string_index);
	pd_index_free(&h->object_index);
	pd_index_free(&h->frame_index);
	pd_index_free(&h->node_index);
	pd_index_free(&h->row_index);
	*h = (struct pd_hist){ 0 };
}

uint32_t pd_hist_string(struct pd_hist *h, const char *text)
{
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

uint32_t pd_hist_row(struct pd_hist *h, const struct pd_row *row)
{
	uint32_t n = find(&h->row_index, h->rows.items, h->rows.count, sizeof(*row), row,
			  offsetof(struct pd_row, samples));

	if (n == h->rows.count) {
		*PD_PUSH(h->rows) = *row;
	} else {
		h->rows.items[n].samples += row->samples;
		h->rows.items[n].period += row->period;
	}
	return n;
}

bool pd_hist_has_key(const struct pd_hist *h, enum pd_key key)
{
	for (uint32_t n = 0; n < h->nr_keys; n++)
		if (h->keys[n] == key)
			return true;
	return false;
}

const char *pd_key_name(enum pd_key key)
{
	static const char *const names[PD_KEYS] = {
		"comm",	  "pid",	 "tgid",      "dso",	    "symbol", "parent",
		"cpu",	  "addr",	 "srcline",   "srcfile",    "trace",  "dso_from",
		"dso_to", "symbol_from", "symbol_to", "mispredict", "host",   "time",
	};

	return names[key];
}
