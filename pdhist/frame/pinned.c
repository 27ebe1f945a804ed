#include "pdhist/frame/pinned.h"

#include <stdlib.h>

void pinned_add_row(struct pinned_names *pinned, struct pd_row *row)
{
	for (unsigned key = 0; key < PD_KEYS; key++)
		if (pd_keys[key].type == PD_TYPE_TEXT && PD_ROW_VALUE(row, key))
			*PD_PUSH(pinned->strings) = &PD_ROW_VALUE(row, key);
	*PD_PUSH(pinned->frames) = &row->frame;
	*PD_PUSH(pinned->frames) = &row->source;
	*PD_PUSH(pinned->nodes) = &row->stack;
}

void pinned_renumber(struct pinned_numbers *numbers, const uint32_t *new_numbers)
{
	for (size_t n = 0; n < numbers->count; n++)
		*numbers->items[n] = new_numbers[*numbers->items[n]];
}

static void copy_string(struct pd_hist *to, const struct pd_hist *from, uint32_t *string)
{
	*string = *string ? pd_hist_string(to, pd_hist_text(from, *string)) : 0;
}

static uint32_t copy_frame(struct pd_hist *to, const struct pd_hist *from, struct pd_frame frame)
{
	struct pd_object object = from->objects.items[frame.object];
	uint32_t *strings[] = { &object.name, &object.path,   &object.build_id, &frame.symbol,
				&frame.file,  &frame.variant, &frame.site_file };

	for (size_t n = 0; n < PD_COUNT(strings); n++)
		copy_string(to, from, strings[n]);
	frame.object = pd_hist_object(to, &object);
	return pd_hist_frame(to, &frame);
}

/* An array with 1 for each number that is pinned.  The caller frees it. */
static uint32_t *marks_of(const struct pinned_numbers *numbers, size_t count)
{
	uint32_t *marks = pd_alloc(count, sizeof(*marks));

	for (size_t n = 0; n < numbers->count; n++)
		marks[*numbers->items[n]] = 1;
	return marks;
}

void pinned_copy(struct pinned_names *pinned, struct pd_hist *to, const struct pd_hist *from)
{
	const struct pd_node *old = from->nodes.items;
	uint32_t *frames = marks_of(&pinned->frames, from->frames.count);
	uint32_t *nodes = marks_of(&pinned->nodes, from->nodes.count);

	for (size_t n = from->nodes.count; n--;)
		if (nodes[n])
			nodes[old[n].caller] = frames[old[n].frame] = 1;
	frames[0] = nodes[0] = 0;
	for (size_t n = 1; n < from->frames.count; n++)
		if (frames[n])
			frames[n] = copy_frame(to, from, from->frames.items[n]);
	for (size_t n = 1; n < from->nodes.count; n++)
		if (nodes[n])
			nodes[n] = pd_hist_node(to, nodes[old[n].caller], frames[old[n].frame]);
	for (size_t n = 0; n < pinned->strings.count; n++)
		copy_string(to, from, pinned->strings.items[n]);
	pinned_renumber(&pinned->frames, frames);
	pinned_renumber(&pinned->nodes, nodes);
	free(frames);
	free(nodes);
}

void pinned_clear(struct pinned_names *pinned)
{
	free(pinned->strings.items);
	free(pinned->frames.items);
	free(pinned->nodes.items);
	*pinned = (struct pinned_names){ 0 };
}
