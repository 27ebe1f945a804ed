/*
 * Each key's value is a number that sorts as the key does, and a hash index finds the line for an
 * event and its values.  With children, a row also visits the line of each frame in its stack; a
 * line remembers its last visitor, so recursion counts once.  The order comes from one stable radix
 * sort for each criterion.
 */
#include "pdprint/model/ranking.h"

#include <stdlib.h>
#include <sys/param.h>

static const unsigned char *values_of(const struct ranking *ranking, size_t line)
{
	return ranking->nr_keys ? ranking->values.data + sizeof(uint64_t) * line * ranking->nr_keys
				: (const unsigned char *)"";
}

uint64_t ranking_value(const struct ranking *ranking, const struct line *line, uint32_t column)
{
	return pd_load64(values_of(ranking, ranking_number(ranking, line)) +
			 sizeof(uint64_t) * column);
}

struct row_view ranking_row_view(const struct ranking *ranking, uint32_t row, uint32_t frame)
{
	const struct pd_hist *h = ranking->hist;

	return (struct row_view){ .hist = h,
				  .names = &ranking->names,
				  .row = &h->rows.items[row],
				  .frame = &h->frames.items[frame],
				  .source = &h->frames.items[h->rows.items[row].source] };
}

/* Leaves probe ready for pd_index_add() if there is no such line. */
static inline struct line *find_line(struct ranking *ranking, uint32_t event, const void *values,
				     struct pd_probe *probe)
{
	size_t size = ranking->nr_keys * sizeof(uint64_t);
	uint64_t hash = pd_hash(0, event);

	for (size_t at = 0; at < size; at += sizeof(uint64_t))
		hash = pd_hash(hash, pd_load64((const char *)values + at));
	*probe = pd_index_probe(&ranking->index, hash);
	for (uint32_t n; pd_index_next(&ranking->index, probe, &n);)
		if (ranking->lines.items[n].event == event &&
		    memcmp(values_of(ranking, n), values, size) == 0)
			return &ranking->lines.items[n];
	return NULL;
}

/* Find or add event's line for a row, with frame taken as the row's own.  Returns its number. */
static uint32_t line_for(struct ranking *ranking, uint32_t event, uint32_t row, uint32_t frame)
{
	struct row_view view = ranking_row_view(ranking, row, frame);
	uint64_t values[PD_KEYS];

	for (uint32_t column = 0; column < ranking->nr_keys; column++)
		values[column] = key_value(ranking->keys[column], &view);
	if (!ranking->per_sample) {
		struct pd_probe probe;
		const struct line *line = find_line(ranking, event, values, &probe);

		if (line)
			return ranking_number(ranking, line);
		pd_index_add(&ranking->index, &probe, ranking->lines.count);
	}
	pd_put(&ranking->values, values, ranking->nr_keys * sizeof(values[0]));
	if (ranking->options.modes)
		*PD_PUSH(ranking->modes) = (struct modes){ 0 };
	if (ranking->latency)
		*PD_PUSH(ranking->distributions) = (struct pd_distribution){ 0 };
	*PD_PUSH(ranking->lines) = (struct line){ .event = event, .row = row, .frame = frame };
	return (uint32_t)ranking->lines.count - 1;
}

/* Whether two rows give the same line when they are given the same frame. */
static inline bool alike(const struct ranking *ranking, const struct pd_row *a,
			 const struct pd_row *b)
{
	for (uint32_t column = 0; column < ranking->nr_keys; column++) {
		enum pd_key key = ranking->keys[column];

		if (pd_keys[key].type <= PD_TYPE_VERDICT
			? PD_ROW_VALUE(a, key) != PD_ROW_VALUE(b, key)
			: key == PD_KEY_TIME && a->time != b->time)
			return false;
	}
	return a->event == b->event && a->source == b->source;
}

uint32_t ranking_line_of(struct ranking *ranking, uint32_t row, uint32_t frame)
{
	const struct pd_row *rows = ranking->hist->rows.items;
	uint32_t *recent = &ranking->recent[frame];

	const struct line *line = *recent ? &ranking->lines.items[*recent - 1] : NULL;

	if (!line || ranking->per_sample ||
	    (ranking->by_frame_alone ? line->event != rows[row].event
				     : !alike(ranking, &rows[row], &rows[line->row])))
		*recent = 1 + line_for(ranking, rows[row].event, row, frame);
	return *recent - 1;
}

const struct line *ranking_peer(struct ranking *ranking, const struct line *line, uint32_t event)
{
	struct pd_probe probe;

	if (event == line->event)
		return line;
	return find_line(ranking, event, values_of(ranking, ranking_number(ranking, line)), &probe);
}

/* Rows with one stack and the same keys, which are added to their lines' children in one walk. */
struct pending_walk {
	uint32_t row, line; /* of the first; the line is 1 + its own, or 0 if there are no rows */
	uint64_t period;
};

enum { NO_OWN_LINE = INT32_MAX };

static inline void visit(struct ranking *ranking, const struct pending_walk *walk, uint32_t frame)
{
	if (!frame_counts(ranking->hist, frame))
		return;

	uint32_t number = ranking_line_of(ranking, walk->row, frame);
	struct line *line = &ranking->lines.items[number];

	if (line->visit != ranking->walks)
		line->children += walk->period;
	line->visit = ranking->walks;
}

static void walk_stack(struct ranking *ranking, const struct pending_walk *walk)
{
	const struct pd_row *row = &ranking->hist->rows.items[walk->row];
	const struct pd_node *nodes = ranking->hist->nodes.items;

	ranking->walks++;
	visit(ranking, walk, row->frame);
	if (frame_is_state(ranking->hist, nodes[row->stack].frame))
		visit(ranking, walk, nodes[row->stack].frame);
	for (uint32_t node = pd_without_waker(ranking->wakeups, row->stack); node;
	     node = nodes[node].caller)
		visit(ranking, walk, nodes[node].frame);
}

/* pending has a slot for each node. */
static void add_children(struct ranking *ranking, struct pending_walk *pending, uint32_t n,
			 uint32_t line)
{
	const struct pd_row *rows = ranking->hist->rows.items;
	struct pending_walk *walk = &pending[rows[n].stack];

	if (walk->line != line + 1 ||
	    (line == NO_OWN_LINE && !alike(ranking, &rows[n], &rows[walk->row]))) {
		if (walk->line)
			walk_stack(ranking, walk);
		*walk = (struct pending_walk){ n, line + 1, 0 };
	}
	walk->period += rows[n].period;
}

static uint64_t own_period(const struct ranking *ranking, const struct pd_row *row)
{
	if (ranking->per_sample)
		return row->period + row->nested;
	return row->period + (ranking->whole_calls ? row->nested - row->recursive : 0);
}

/* Gives the row's own line, or NO_OWN_LINE. */
static uint32_t add_self(struct ranking *ranking, uint32_t n)
{
	const struct pd_row *row = &ranking->hist->rows.items[n];

	ranking->has_guests |= row->mode >= PERF_RECORD_MISC_GUEST_KERNEL;
	if (!frame_counts(ranking->hist, row->frame))
		return NO_OWN_LINE;

	uint32_t number = ranking_line_of(ranking, n, row->frame);
	struct line *line = &ranking->lines.items[number];
	uint64_t period = own_period(ranking, row), *whole = &ranking->events[row->event].whole;

	total_add(&line->self, (struct pd_total){ row->samples, period });
	line->children += ranking->children ? 0 : row->period;
	*whole = MAX(*whole, line->self.period);
	if (row->distribution)
		pd_distribution_add(&ranking->distributions.items[number],
				    &ranking->hist->distributions.items[row->distribution - 1]);
	if (ranking->options.modes && row->mode <= PERF_RECORD_MISC_GUEST_USER)
		ranking->modes.items[number].period[row->mode] += period;
	return number;
}

static void add_rows(struct ranking *ranking)
{
	const struct pd_hist *h = ranking->hist;
	size_t slots = ranking->children ? h->nodes.count : 0;
	struct pending_walk *pending = pd_alloc(slots, sizeof(*pending));

	ranking->wakeups = ranking->children ? pd_hist_find_wakeups(h) : NULL;
	for (uint32_t n = 0; n < h->rows.count; n++) {
		uint32_t line = add_self(ranking, n);

		if (ranking->children)
			add_children(ranking, pending, n, line);
	}
	for (size_t n = 0; n < slots; n++)
		if (pending[n].line)
			walk_stack(ranking, &pending[n]);
	free(pending);
}

/* As in perf, events of which none is in a group are taken for one group. */
static void link_events(struct ranking *ranking)
{
	const struct pd_hist *h = ranking->hist;
	uint32_t *last = pd_alloc(h->strings.count, sizeof(*last)); /* by group: 1 + a member */
	bool any = false;

	ranking->events = pd_alloc(h->events.count + 1, sizeof(*ranking->events));
	for (uint32_t event = 0; event < h->events.count; event++)
		any |= h->events.items[event].group != 0;
	for (uint32_t event = 0; event < h->events.count; event++) {
		uint32_t group = h->events.items[event].group;

		ranking->events[event].leader = event;
		ranking->events[event].whole = ranking_total(ranking, event)->period;
		if (!ranking->options.group || ranking->per_sample || (any && !group))
			continue;
		if (last[group]) {
			ranking->events[last[group] - 1].next = event;
			ranking->events[event].leader = ranking->events[last[group] - 1].leader;
		}
		last[group] = event + 1;
	}
	free(last);
}

/* Only the leader's lines are listed, so give it one for each line that only a member has. */
static void complete_leaders(struct ranking *ranking)
{
	for (size_t n = 0, count = ranking->lines.count; n < count; n++) {
		struct line line = ranking->lines.items[n];

		if (ranking->events[line.event].leader != line.event)
			line_for(ranking, ranking->events[line.event].leader, line.row, line.frame);
	}
}

/* From BY_COLUMN on, they are the columns of the keys. */
enum criterion { BY_EVENT, BY_CHILDREN, BY_SELF, BY_SECOND_MEMBER, BY_COLUMN };

static inline uint64_t sort_key(struct ranking *ranking, const struct line *line,
				enum criterion criterion)
{
	uint32_t member;

	switch (criterion) {
	case BY_EVENT:
		return line->event;
	case BY_CHILDREN:
		return ~line->children;
	case BY_SELF:
		return ~line->self.period;
	case BY_SECOND_MEMBER:
		member = ranking->events[line->event].next;
		line = member ? ranking_peer(ranking, line, member) : NULL;
		return line ? ~ranking_weight(ranking, line) : UINT64_MAX;
	default:
		return ranking_value(ranking, line, criterion - BY_COLUMN);
	}
}

static inline void sort_by(struct ranking *ranking, enum criterion criterion)
{
	for (size_t position = 0; position < ranking->count; position++)
		ranking->order[position].key =
		    sort_key(ranking, ranking_line(ranking, position), criterion);
	radix_sort(ranking->order, ranking->order + ranking->count, ranking->count);
}

/* The sort is stable, so the criterion that matters least goes first. */
static void order_lines(struct ranking *ranking)
{
	for (uint32_t column = ranking->nr_keys; column--;)
		sort_by(ranking, BY_COLUMN + column);
	if (ranking->options.group)
		sort_by(ranking, BY_SECOND_MEMBER);
	sort_by(ranking, BY_SELF);
	if (ranking->children)
		sort_by(ranking, BY_CHILDREN);
	if (ranking->nr_keys && ranking->hist->keys[0] == PD_KEY_TIME)
		sort_by(ranking, BY_COLUMN);
	sort_by(ranking, BY_EVENT);
}

static void list_lines(struct ranking *ranking)
{
	ranking->order = pd_resize(NULL, 2 * ranking->lines.count + 1, sizeof(*ranking->order));
	for (uint32_t n = 0; n < ranking->lines.count; n++) {
		const struct line *line = &ranking->lines.items[n];

		if (ranking->per_sample || (ranking->events[line->event].leader == line->event &&
					    reaches_percent(ranking_weight(ranking, line),
							    ranking_whole(ranking, line->event),
							    ranking->options.percent_limit)))
			ranking->order[ranking->count++] = (struct sortable){ .item = n };
	}
}

void ranking_init(struct ranking *ranking, const struct pd_hist *h,
		  const struct ranking_options *options, escape_fn *escape)
{
	*ranking =
	    (struct ranking){ .hist = h,
			      .options = *options,
			      .latency = h->flags & PD_HIST_LATENCY,
			      .per_sample = h->flags & PD_HIST_SAMPLES,
			      .nr_keys = h->nr_keys,
			      .keys = h->keys,
			      .recent = pd_alloc(h->frames.count, sizeof(*ranking->recent)) };
	ranking->children = h->flags & PD_HIST_CHILDREN && !ranking->per_sample;
	ranking->whole_calls =
	    !ranking->children && !options->self_time &&
	    (pd_hist_has_key(h, PD_KEY_SYMBOL) || pd_hist_has_key(h, PD_KEY_ADDR));
	ranking->by_frame_alone = true;
	for (uint32_t n = 0; n < h->nr_keys; n++)
		ranking->by_frame_alone &=
		    pd_keys[h->keys[n]].offset == offsetof(struct pd_row, frame);
	names_init(&ranking->names, h, NULL, escape);
	if (options->full_paths)
		memcpy(ranking->names.file_rank, ranking->names.rank,
		       h->strings.count * sizeof(uint32_t));
	link_events(ranking);
	add_rows(ranking);
	if (options->group)
		complete_leaders(ranking);
	list_lines(ranking);
	if (!ranking->per_sample)
		order_lines(ranking);
}

void ranking_free(struct ranking *ranking)
{
	names_free(&ranking->names);
	pd_index_free(&ranking->index);
	free(ranking->events);
	free(ranking->lines.items);
	free(ranking->modes.items);
	for (size_t n = 0; n < ranking->distributions.count; n++)
		free(ranking->distributions.items[n].buckets.items);
	free(ranking->distributions.items);
	free(ranking->values.data);
	free(ranking->order);
	free(ranking->recent);
	free(ranking->wakeups);
}

size_t ranking_event_end(const struct ranking *ranking, uint32_t event, size_t start)
{
	while (start < ranking->count && ranking_line(ranking, start)->event == event)
		start++;
	return start;
}

const struct pd_total *ranking_total(const struct ranking *ranking, uint32_t event)
{
	return total_of(&ranking->hist->events.items[event], ranking->options.absolute);
}

void ranking_put_event(struct ranking *ranking, uint32_t event, struct pd_buffer *out)
{
	names_put(&ranking->names, ranking->names.rank[ranking->hist->events.items[event].name],
		  out);
}

void ranking_put_key(struct ranking *ranking, const struct line *line, uint32_t column,
		     struct pd_buffer *out)
{
	key_put(ranking->keys[column], &ranking->names, ranking_value(ranking, line, column), out);
}
