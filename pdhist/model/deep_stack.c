#include "pdhist/model/deep_stack.h"

#include <stdlib.h>

struct deep_chunk {
	uint64_t address, size;
	unsigned char bytes[];
};

enum outcome { APPLIED, LACKS_BASE, MALFORMED };

static void drop_chunks(struct deep_chunks *chunks, size_t from)
{
	for (size_t n = from; n < chunks->count; n++)
		free(chunks->items[n]);
	free(chunks->items);
	*chunks = (struct deep_chunks){ 0 };
}

static void drop_base(struct deep_stack *deep)
{
	drop_chunks(&deep->base, deep->passed);
	deep->passed = deep->next_part = 0;
}

static void begin(struct deep_stack *deep, uint64_t time, struct pd_deep_head head)
{
	drop_base(deep);
	if (!deep->whole || !head.base || head.base != deep->time)
		drop_chunks(&deep->chunks, 0);
	*deep = (struct deep_stack){ .time = time, .sp = head.sp, .base = deep->chunks };
}

static bool keep(struct deep_stack *deep, struct pd_deep_run run)
{
	while (run.size && deep->passed < deep->base.count) {
		struct deep_chunk *chunk = deep->base.items[deep->passed];

		if (chunk->address < run.address) {
			free(chunk);
		} else if (chunk->address == run.address && chunk->size <= run.size) {
			*PD_PUSH(deep->chunks) = chunk;
			run.address += chunk->size;
			run.size -= chunk->size;
		} else {
			break;
		}
		deep->passed++;
	}
	return !run.size;
}

static void add(struct deep_stack *deep, struct pd_deep_run run)
{
	struct deep_chunk *chunk = pd_resize(NULL, 1, sizeof(*chunk) + (size_t)run.size);

	*chunk = (struct deep_chunk){ run.address, run.size };
	memcpy(chunk->bytes, run.bytes, (size_t)run.size);
	*PD_PUSH(deep->chunks) = chunk;
}

static struct pd_deep_run parse_run(struct pd_cursor *data)
{
	uint64_t word = pd_varint(data);
	struct pd_deep_run run = { .size = word / 2, .kept = word % 2 };

	run.address = run.size ? pd_varint(data) : 0;
	run.bytes = run.kept ? NULL : pd_take(data, run.size, 1);
	return run;
}

static bool fits_next(const struct deep_stack *deep, struct pd_deep_run run)
{
	const struct deep_chunk *last =
	    deep->chunks.count ? deep->chunks.items[deep->chunks.count - 1] : NULL;

	return run.size <= PD_DEEP_BYTES_MAX - deep->size && run.address <= UINT64_MAX - run.size &&
	       (!last || run.address >= last->address + last->size);
}

static enum outcome apply_runs(struct deep_stack *deep, struct pd_cursor *data)
{
	for (;;) {
		struct pd_deep_run run = parse_run(data);

		if (data->overrun || (run.size && !fits_next(deep, run)))
			return MALFORMED;
		if (!run.size) {
			deep->whole = !run.kept;
			return APPLIED;
		}
		if (!run.kept)
			add(deep, run);
		else if (!keep(deep, run))
			return LACKS_BASE;
		deep->size += (size_t)run.size;
	}
}

bool deep_stack_take(struct deep_stack **slot, const struct pd_private *priv)
{
	struct deep_stack *deep = *slot = *slot ? *slot : pd_alloc(1, sizeof(*deep));
	struct pd_cursor data = priv->data;
	struct pd_deep_head head;

	head.sp = pd_varint(&data);
	head.base = pd_varint(&data);
	head.part = pd_varint(&data);
	if (!head.part)
		begin(deep, priv->time, head);
	deep->whole = false;

	bool follows = head.part == deep->next_part && priv->time == deep->time;
	enum outcome outcome = data.overrun ? MALFORMED
			       : follows    ? apply_runs(deep, &data)
					    : LACKS_BASE;

	if (outcome == APPLIED && !deep->whole)
		deep->next_part++;
	else
		drop_base(deep);
	return outcome != MALFORMED;
}

static bool holds(const struct deep_chunk *chunk, uint64_t address, size_t size)
{
	uint64_t at = address - chunk->address;

	return at < chunk->size && chunk->size - at >= size;
}

const unsigned char *deep_stack_find(struct deep_stack *deep, uint64_t address, size_t size)
{
	struct deep_chunk **chunks = deep->chunks.items;

	if (!deep->chunks.count)
		return NULL;
	if (!holds(chunks[deep->found], address, size)) {
		deep->found = 0;
		for (size_t end = deep->chunks.count; end - deep->found > 1;) {
			size_t middle = deep->found + (end - deep->found) / 2;

			*(chunks[middle]->address <= address ? &deep->found : &end) = middle;
		}
	}

	const struct deep_chunk *chunk = chunks[deep->found];

	return holds(chunk, address, size) ? chunk->bytes + (address - chunk->address) : NULL;
}

void deep_stack_free(struct deep_stack *deep)
{
	if (!deep)
		return;
	drop_base(deep);
	drop_chunks(&deep->chunks, 0);
	free(deep);
}
