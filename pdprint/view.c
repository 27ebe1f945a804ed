#include "pdprint/view.h"

#include <stdlib.h>

static const unsigned char *values_of(const struct view *view, size_t line)
{
	return view->nr_keys ? view->values.data + sizeof(uint64_t) * line * view->nr_keys
			     : (const unsigned char *)"";
}

static uint64_t value_at(const struct view *view, size_t line, uint32_t column)
{
	return pd_load64(values_of(view, line) + sizeof(uint64_t) * column);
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

/* Leaves probe ready for pd_index_add() if there is no such line. */
static inline struct line *find_line(struct view *view, uint32_t event, const void *values,
				     struct pd_probe *probe)
{
	size_t size = view->nr_keys * sizeof(uint64_t);
	uint64_t hash = pd_hash(0, event);

	for (size_t at = 0; at < size; at += sizeof(uint64_t))
		hash = pd_hash(hash, pd_load64((const char *)values + at));
	*probe = pd_index_probe(&view->index, hash);
	for (uint32_t n; pd_index_next(&view->index, probe, &n);)
		if (view->lines.items[n].event == event &&
		    memcmp(values_of(view, n), values, size) == 0)
			return &view->lines.items[n];
	return NULL;
}

/* The number of event's line for a row with frame in the place of its own; new if need be. */
static uint32_t line_for(struct view *view, uint32_t event, uint32_t row, uint32_t frame)
{
	struct subject subject = view_subject(view, row, frame);
	uint64_t values[PD_KEYS];

	for (uint32_t column = 0; column < view->nr_keys; column++)
		values[column] = view->keys[column]->value(&subject);
	if (!view->per_sample) {
		struct pd_probe probe;
		const struct line *line = find_line(view, event, values, &probe);

		if (line)
			return view_number(view, line);
		pd_index_add(&view->index, &probe, view->lines.count);
	}
	pd_put(&view->values, values, view->nr_keys * sizeof(values[0]));
	if (view->options.modes)
		*PD_PUSH(view->modes) = (struct modes){ 0 };
	*PD_PUSH(view->lines) = (struct line){ .event = event, .row = row, .frame = frame };
	return (uint32_t)view->lines.count - 1;
}

/* Whether two rows give the same line when they are given the same frame. */
static inline bool alike(const struct pd_row *a, const struct pd_row *b)
{
	return a->event == b->event && a->comm == b->comm && a->pid == b->pid &&
	       a->tgid == b->tgid && a->cpu == b->cpu && a->time == b->time && a->host == b->host &&
	       a->parent == b->parent && a->trace == b->trace && a->source == b->source &&
	       a->mispredict == b->mispredict;
}

uint32_t view_line_of(struct view *view, uint32_t row, uint32_t frame)
{
	const struct pd_row *rows = view->hist->rows.items;
	uint32_t *recent = &view->recent[frame];

	if (!*recent || view->per_sample ||
	    !alike(&rows[row], &rows[view->lines.items[*recent - 1].row]))
		*recent = 1 + line_for(view, rows[row].event, row, frame);
	return *recent - 1;
}

const struct line *view_twin(struct view *view, const struct line *line, uint32_t event)
{
	struct pd_probe probe;

	if (event == line->event)
		return line;
	return find_line(view, event, values_of(view, view_number(view, line)), &probe);
}

static bool is_filtered(const struct view *view, uint32_t frame)
{
	return view->hist->frames.items[frame].flags & PD_FRAME_FILTERED;
}

static inline struct line *visit(struct view *view, uint32_t row, uint32_t frame)
{
	uint32_t number = view_line_of(view, row, frame);
	struct line *line = &view->lines.items[number];

	if (line->visit != row + 1)
		line->children += view->hist->rows.items[row].period;
	line->visit = row + 1;
	return line;
}

static void add_row(struct view *view, uint32_t n)
{
	const struct pd_row *row = &view->hist->rows.items[n];
	const struct pd_node *nodes = view->hist->nodes.items;

	view->has_guests |= row->mode >= PERF_RECORD_MISC_GUEST_KERNEL;
	if (!is_filtered(view, row->frame)) {
		struct line *line = visit(view, n, row->frame);

		total_add(&line->self, row->samples, row->period);
		if (view->options.modes && row->mode <= PERF_RECORD_MISC_GUEST_USER)
			view->modes.items[view_number(view, line)].period[row->mode] += row->period;
	}
	for (uint32_t node = view->children ? row->stack : 0; node; node = nodes[node].caller)
		if (!is_filtered(view, nodes[node].frame))
			visit(view, n, nodes[node].frame);
}

/* As in perf, events of which none is in a group are taken for one group. */
static void link_events(struct view *view)
{
	const struct pd_hist *h = view->hist;
	uint32_t *last = pd_alloc(h->strings.count, sizeof(*last)); /* by group: 1 + a member */
	bool any = false;

	view->events = pd_alloc(h->events.count + 1, sizeof(*view->events));
	for (uint32_t event = 0; event < h->events.count; event++)
		any |= h->events.items[event].group != 0;
	for (uint32_t event = 0; event < h->events.count; event++) {
		uint32_t group = h->events.items[event].group;

		view->events[event].leader = event;
		if (!view->options.group || view->per_sample || (any && !group))
			continue;
		if (last[group]) {
			view->events[last[group] - 1].next = event;
			view->events[event].leader = view->events[last[group] - 1].leader;
		}
		last[group] = event + 1;
	}
	free(last);
}

/* What only a member has still needs a line of the leader's to stand in. */
static void complete_leaders(struct view *view)
{
	for (size_t n = 0, count = view->lines.count; n < count; n++) {
		struct line line = view->lines.items[n];

		if (view->events[line.event].leader != line.event)
			line_for(view, view->events[line.event].leader, line.row, line.frame);
	}
}

static uint64_t weight_of(const struct view *view, const struct line *line)
{
	return line ? view_weight(view, line) : 0;
}

static uint64_t by_second_member(struct view *view, const struct line *line)
{
	uint32_t next = view->events[line->event].next;

	return ~weight_of(view, next ? view_twin(view, line, next) : NULL);
}

static uint64_t by_self(struct view *view, const struct line *line)
{
	(void)view;
	return ~line->self.period;
}

static uint64_t by_children(struct view *view, const struct line *line)
{
	(void)view;
	return ~line->children;
}

static uint64_t by_event(struct view *view, const struct line *line)
{
	(void)view;
	return line->event;
}

static inline void sort_by(struct view *view, uint64_t (*key)(struct view *, const struct line *))
{
	for (size_t place = 0; place < view->count; place++)
		view->order[place].key = key(view, view_line(view, place));
	radix_sort(view->order, view->order + view->count, view->count);
}

static void sort_by_column(struct view *view, uint32_t column)
{
	for (size_t place = 0; place < view->count; place++)
		view->order[place].key = value_at(view, view->order[place].item, column);
	radix_sort(view->order, view->order + view->count, view->count);
}

/* The sort is stable, so the criterion that matters least goes first. */
static void order_lines(struct view *view)
{
	for (uint32_t column = view->nr_keys; column--;)
		sort_by_column(view, column);
	if (view->options.group)
		sort_by(view, by_second_member);
	sort_by(view, by_self);
	if (view->children)
		sort_by(view, by_children);
	if (view->nr_keys && view->hist->keys[0] == PD_KEY_TIME)
		sort_by_column(view, 0);
	sort_by(view, by_event);
}

static void list_lines(struct view *view)
{
	view->order = pd_resize(NULL, 2 * view->lines.count + 1, sizeof(*view->order));
	for (uint32_t n = 0; n < view->lines.count; n++) {
		const struct line *line = &view->lines.items[n];

		if (view->per_sample ||
		    (view->events[line->event].leader == line->event &&
		     reaches_percent(view_weight(view, line), view_whole(view, line->event),
				     view->options.percent_limit)))
			view->order[view->count++] = (struct sortable){ .item = n };
	}
}

void view_init(struct view *view, const struct pd_hist *h, const struct view_options *options,
	       escape_fn *escape)
{
	*view = (struct view){ .hist = h,
			       .options = *options,
			       .per_sample = h->flags & PD_HIST_SAMPLES,
			       .nr_keys = h->nr_keys,
			       .recent = pd_alloc(h->frames.count, sizeof(*view->recent)) };
	view->children = h->flags & PD_HIST_CHILDREN && !view->per_sample;
	names_init(&view->names, h, escape);
	if (options->full_paths)
		memcpy(view->names.file_rank, view->names.rank,
		       h->strings.count * sizeof(uint32_t));
	link_events(view);
	for (uint32_t column = 0; column < h->nr_keys; column++)
		view->keys[column] = key_of(h->keys[column]);
	for (uint32_t n = 0; n < h->rows.count; n++)
		add_row(view, n);
	if (options->group)
		complete_leaders(view);
	list_lines(view);
	if (!view->per_sample)
		order_lines(view);
}

void view_free(struct view *view)
{
	names_free(&view->names);
	pd_index_free(&view->index);
	free(view->events);
	free(view->lines.items);
	free(view->modes.items);
	free(view->values.data);
	free(view->order);
	free(view->recent);
}

size_t view_event_end(const struct view *view, uint32_t event, size_t start)
{
	while (start < view->count && view_line(view, start)->event == event)
		start++;
	return start;
}

const struct pd_total *view_total(const struct view *view, uint32_t event)
{
	return total_of(&view->hist->events.items[event], view->options.absolute);
}

uint64_t view_value(const struct view *view, const struct line *line, uint32_t column)
{
	return value_at(view, view_number(view, line), column);
}

void view_put_event(struct view *view, uint32_t event, struct pd_buffer *out)
{
	names_put(&view->names, view->names.rank[view->hist->events.items[event].name], out);
}

void view_put_key(struct view *view, const struct line *line, uint32_t column,
		  struct pd_buffer *out)
{
	view->keys[column]->put(&view->names, view_value(view, line, column), out);
}
