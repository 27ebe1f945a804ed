#include "pdprint/view.h"

#include <stdlib.h>

#include "common/cursor.h"

static uint64_t value_at(const struct view *view, size_t line, uint32_t column)
{
	return pd_load64(view->values.data + sizeof(uint64_t) * (line * view->nr_keys + column));
}

struct subject view_subject(const struct view *view, uint32_t row, uint32_t frame)
{
	const struct pd_hist *h = view->hist;

	return (struct subject){ .hist = h,
				 .names = &view->names,
				 .row = &h->rows.items[row],
				 .frame = &h->frames.items[frame],
				 .source = &h->frames.items[h->rows.items[row].source] };
}

/* The line of a row with frame in the place of its own; a new one if need be. */
static struct line *line_for(struct view *view, uint32_t row, uint32_t frame)
{
	struct subject subject = view_subject(view, row, frame);
	uint32_t event = subject.row->event;
	uint64_t values[PD_KEYS], hash = pd_hash(0, event);
	size_t size = view->nr_keys * sizeof(values[0]);

	for (uint32_t column = 0; column < view->nr_keys; column++) {
		values[column] = view->keys[column]->value(&subject);
		hash = pd_hash(hash, values[column]);
	}

	struct pd_probe probe = pd_index_probe(&view->index, hash);
	for (uint32_t n; pd_index_next(&view->index, &probe, &n);)
		if (view->lines.items[n].event == event &&
		    (!size || memcmp(view->values.data + n * size, values, size) == 0))
			return &view->lines.items[n];
	pd_index_add(&view->index, &probe, view->lines.count);
	pd_put(&view->values, values, size);

	struct line *line = PD_PUSH(view->lines);
	*line = (struct line){ .event = event, .row = row, .frame = frame };
	return line;
}

/* The sort is stable, so the criterion that matters least goes first. */
static void order_lines(struct view *view)
{
	size_t count = view->lines.count;
	struct sortable *order = pd_alloc(count + 1, sizeof(*order));
	struct sortable *scratch = pd_alloc(count + 1, sizeof(*scratch));

	for (uint32_t i = 0; i < count; i++)
		order[i].item = i;
	for (uint32_t column = view->nr_keys; column--;) {
		for (size_t i = 0; i < count; i++)
			order[i].key = value_at(view, order[i].item, column);
		radix_sort(order, scratch, count);
	}
	for (size_t i = 0; i < count; i++)
		order[i].key = ~view->lines.items[order[i].item].self.period;
	radix_sort(order, scratch, count);
	for (size_t i = 0; i < count; i++)
		order[i].key = view->lines.items[order[i].item].event;
	radix_sort(order, scratch, count);
	free(scratch);
	view->order = order;
}

void view_init(struct view *view, const struct pd_hist *h)
{
	*view = (struct view){ .hist = h, .nr_keys = h->nr_keys };
	names_init(&view->names, h);
	for (uint32_t column = 0; column < h->nr_keys; column++)
		view->keys[column] = key_of(h->keys[column]);
	for (uint32_t n = 0; n < h->rows.count; n++) {
		const struct pd_row *row = &h->rows.items[n];

		if (h->frames.items[row->frame].flags & PD_FRAME_FILTERED)
			continue;

		struct line *line = line_for(view, n, row->frame);
		line->self.samples += row->samples;
		line->self.period += row->period;
	}
	pd_index_free(&view->index);
	order_lines(view);
}

void view_free(struct view *view)
{
	names_free(&view->names);
	free(view->lines.items);
	free(view->values.data);
	free(view->order);
}

size_t view_event_end(const struct view *view, uint32_t event, size_t start)
{
	while (start < view->lines.count && view_line(view, start)->event == event)
		start++;
	return start;
}

uint64_t view_whole(const struct view *view, const struct line *line)
{
	return view->hist->events.items[line->event].kept.period;
}

void view_put_event(struct view *view, uint32_t event, struct pd_buffer *out)
{
	names_put(&view->names, view->names.rank[view->hist->events.items[event].name], out);
}

void view_put_key(struct view *view, const struct line *line, uint32_t column,
		  struct pd_buffer *out)
{
	uint64_t value = value_at(view, (size_t)(line - view->lines.items), column);

	view->keys[column]->put(&view->names, value, out);
}
