/* Replacing placeholder frames once their names are known. */
#include "pdhist/frame/symbolizer.h"

#include <stdlib.h>

#include "pdhist/base/rows.h"

static void *copy_of(const void *items, size_t count, size_t size)
{
	return memcpy(pd_resize(NULL, count, size), items, count * size);
}

/* From the old string table to the one that is being rebuilt. */
struct string_mapping {
	struct pd_hist *hist;
	struct pd_hist old; /* only its strings */
	uint32_t *numbers;
};

static uint32_t map_string(struct string_mapping *r, uint32_t string)
{
	if (string && !r->numbers[string])
		r->numbers[string] = pd_hist_string(r->hist, pd_hist_text(&r->old, string));
	return r->numbers[string];
}

static void map_files(struct string_mapping *r, const struct pd_frame *frame)
{
	map_string(r, frame->site_file);
	map_string(r, frame->file);
}

static void renumber_strings(struct pd_hist *h, const uint32_t *numbers)
{
	for (struct pd_hist_event *e = h->events.items; e < h->events.items + h->events.count;
	     e++) {
		e->name = numbers[e->name];
		e->group = numbers[e->group];
		e->unit = numbers[e->unit];
	}
	for (struct pd_object *o = h->objects.items; o < h->objects.items + h->objects.count; o++) {
		o->name = numbers[o->name];
		o->path = numbers[o->path];
		o->build_id = numbers[o->build_id];
	}
	for (struct pd_frame *f = h->frames.items; f < h->frames.items + h->frames.count; f++) {
		f->symbol = numbers[f->symbol];
		f->file = numbers[f->file];
		f->site_file = numbers[f->site_file];
		f->variant = numbers[f->variant];
	}
	for (unsigned key = 0; key < PD_KEYS; key++)
		for (size_t n = 0; pd_keys[key].type == PD_TYPE_TEXT && n < h->rows.count; n++)
			PD_ROW_VALUE(&h->rows.items[n], key) =
			    numbers[PD_ROW_VALUE(&h->rows.items[n], key)];
	h->filters = numbers[h->filters];
	pd_index_free(&h->object_index);
}

static void rebuild_strings(struct symbolizer *s, const struct replacement *replacements)
{
	struct pd_hist *h = s->hist;
	size_t count = h->strings.count;
	struct string_mapping r = { h, .numbers = pd_alloc(count, sizeof(uint32_t)) };
	uint32_t next = 1;

	r.old.strings.items = copy_of(h->strings.items, count, sizeof(uint32_t));
	r.old.text.data = copy_of(h->text.data, h->text.size, 1);
	pd_index_free(&h->string_index);
	h->strings.count = h->text.size = 1;
	for (size_t n = 0; n < s->sources.count; n++) {
		struct replacement source = replacements[s->sources.items[n].placeholder.frame];

		while (next < s->sources.items[n].strings)
			map_string(&r, next++);
		map_files(&r, &h->frames.items[source.frame]);
		for (uint32_t at = source.first; at < source.first + source.count; at++) {
			map_string(&r, h->frames.items[s->inline_chains.items[at]].symbol);
			map_files(&r, &h->frames.items[s->inline_chains.items[at]]);
		}
	}
	while (next < count)
		map_string(&r, next++);
	renumber_strings(h, r.numbers);
	pinned_renumber(&s->pinned.strings, r.numbers);
	free(r.old.strings.items);
	free(r.old.text.data);
	free(r.numbers);
}

/* This function and the next return each item's new number, in an array for the caller to free. */
static uint32_t *rebuild_frames(struct symbolizer *s, const struct replacement *replacements,
				size_t known)
{
	struct pd_hist *h = s->hist;
	size_t count = h->frames.count;
	struct pd_frame *old = copy_of(h->frames.items, count, sizeof(*old));
	uint32_t *frames = pd_alloc(count, sizeof(*frames));

	pd_index_free(&h->frame_index);
	h->frames.count = 1;
	for (size_t n = 1, source = 0; n < count; n++) {
		if (n >= known || !replacements[n].frame) {
			frames[n] = pd_hist_frame(h, &old[n]);
		} else if (source < s->sources.count &&
			   s->sources.items[source].placeholder.frame == n) {
			source++;
			pd_hist_frame(h, &old[replacements[n].frame]);
			for (uint32_t at = replacements[n].first;
			     at < replacements[n].first + replacements[n].count; at++)
				pd_hist_frame(h, &old[s->inline_chains.items[at]]);
		}
	}
	for (size_t n = 1; n < known; n++)
		frames[n] = replacements[n].frame ? frames[replacements[n].frame] : frames[n];
	free(old);
	return frames;
}

static uint32_t *rebuild_nodes(struct symbolizer *s, const struct replacement *replacements,
			       const uint32_t *frames)
{
	struct pd_hist *h = s->hist;
	size_t count = h->nodes.count;
	uint32_t *nodes = pd_alloc(count, sizeof(*nodes));
	/*
	 * The table is rebuilt in place, unless inlined frames may make it outgrow the part that
	 * has been read.
	 */
	struct pd_node *copy =
	    s->sources.count ? copy_of(h->nodes.items, count, sizeof(*copy)) : NULL;

	pd_index_free(&h->node_index);
	h->nodes.count = 1;
	for (size_t n = 1; n < count; n++) {
		struct pd_node old = copy ? copy[n] : h->nodes.items[n];
		struct replacement chain = replacements[old.frame];

		nodes[n] = nodes[old.caller];
		if (!chain.count)
			nodes[n] = pd_hist_node(h, nodes[n], frames[old.frame]);
		for (uint32_t at = chain.first; at < chain.first + chain.count; at++)
			nodes[n] = pd_hist_node(h, nodes[n], frames[s->inline_chains.items[at]]);
	}
	free(copy);
	return nodes;
}

/* nodes is NULL if they have kept their numbers. */
static void renumber_rows(struct pd_hist *h, const uint32_t *frames, const uint32_t *nodes)
{
	for (size_t n = 0; n < h->rows.count; n++) {
		struct pd_row *row = &h->rows.items[n];

		row->frame = frames[row->frame];
		row->source = frames[row->source];
		row->stack = nodes ? nodes[row->stack] : row->stack;
	}
	pd_index_free(&h->row_index);
}

static void rename_nodes(struct pd_hist *h, const uint32_t *frames)
{
	for (size_t n = 1; n < h->nodes.count; n++)
		h->nodes.items[n].frame = frames[h->nodes.items[n].frame];
	pd_index_free(&h->node_index);
}

void replace_placeholders(struct symbolizer *s, const struct replacement *replacements,
			  size_t known)
{
	if (s->sources.count)
		rebuild_strings(s, replacements);

	struct pd_hist *h = s->hist;
	uint32_t *frames = rebuild_frames(s, replacements, known), *nodes = NULL;

	pinned_renumber(&s->pinned.frames, frames);
	/*
	 * A histogram with detail goes through merge() next, which adds up what has become equal.
	 */
	if (h->flags & PD_HIST_DETAIL && !s->inlines) {
		rename_nodes(h, frames);
	} else {
		nodes = rebuild_nodes(s, replacements, frames);
		pinned_renumber(&s->pinned.nodes, nodes);
	}
	renumber_rows(h, frames, nodes);
	if (!(h->flags & (PD_HIST_SAMPLES | PD_HIST_DETAIL)))
		rows_reindex(h);
	free(frames);
	free(nodes);
}
