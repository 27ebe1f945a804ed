#include "pdhist/merge/merge.h"

#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/event_name.h"
#include "pdhist/base/rows.h"
#include "pdhist/merge/import.h"

enum { NO_EVENT = UINT16_MAX }; /* for an event that is left out */

struct merger {
	struct pd_hist *to;
	struct time_slices *slices;
	const struct pd_hist *from;
	struct options *opt;
	uint32_t keys;
	struct row_filter row_filter;
	struct importer importer;
	uint32_t host;
	uint64_t shift;	  /* added to the source's times, it gives the destination's */
	uint32_t *events; /* for each of the source's events, its number in the destination */
};

/* Whether --wall includes an event: the first clock, the waits, or an earlier wall time. */
static bool is_wall_time(enum pd_timing timing, bool *has_clock)
{
	bool second_clock = timing == PD_TIMING_CLOCK && *has_clock;

	*has_clock |= timing == PD_TIMING_CLOCK;
	return timing != PD_TIMING_NONE && timing != PD_TIMING_CALL && !second_clock;
}

/* Warn if one of the events of the earlier inputs has all but that name. */
static void warn_of_mismatch(const struct pd_hist *to, size_t earlier, const char *name)
{
	for (size_t n = 0; n < earlier; n++) {
		const char *other = pd_hist_text(to, to->events.items[n].name);

		if (pd_event_mismatch(other, name))
			pd_warn("%s and %s are not added up: %s", other, name,
				pd_event_mismatch(other, name));
	}
}

/*
 * For each of the input's events, the number of the output's that it adds to: the one of its name,
 * or wall time.  Also adds their totals before the filters.  The caller frees the numbers.
 */
static uint32_t *match_events(struct importer *c, bool wall)
{
	bool *taken = pd_alloc(c->to->events.count + c->from->events.count, sizeof(*taken));
	uint32_t *events = pd_alloc(c->from->events.count, sizeof(*events));
	size_t earlier = c->to->events.count;
	bool has_clock = false;

	for (size_t n = 0; n < c->from->events.count; n++) {
		const struct pd_hist_event *old = &c->from->events.items[n];
		const char *text = pd_hist_text(c->from, old->name);

		events[n] = NO_EVENT;
		if (!filter_passes_event(c->row_filter->filter, text) ||
		    (wall && !is_wall_time(old->timing, &has_clock)))
			continue;

		uint32_t name = pd_hist_string(c->to, wall ? PD_WALL_EVENT : text);
		uint32_t at = pd_hist_find_event(c->to, pd_hist_text(c->to, name), taken);

		if (at == PD_EVENTS_MAX)
			pd_fail("the inputs have more than %d different events, which is the limit",
				PD_EVENTS_MAX);
		if (at == c->to->events.count) {
			warn_of_mismatch(c->to, earlier, text);
			*PD_PUSH(c->to->events) = (struct pd_hist_event){ .name = name };
		}
		taken[at] = !wall;
		events[n] = at;

		struct pd_hist_event *event = &c->to->events.items[at];

		event->group = old->group && !wall ? import_string(c, old->group) : event->group;
		event->unit = old->unit ? import_string(c, old->unit) : event->unit;
		event->timing = wall ? PD_TIMING_WALL : old->timing;
		if (event->all.period && old->all.period &&
		    (event->flags ^ old->flags) & PD_EVENT_INLINED_ROWS)
			pd_warn("%s: " PD_INLINED_ROWS_CURE, text);
		event->flags |= old->flags;
		event->all.samples += old->all.samples;
		event->all.period += old->all.period;
	}
	free(taken);
	return events;
}

static bool has_children(const struct pd_hist *from, const struct options *opt)
{
	return from->flags & PD_HIST_STACKS && opt->stacks != CHOICE_NO &&
	       (opt->children == CHOICE_AUTO ? from->flags & PD_HIST_CHILDREN
					     : opt->children == CHOICE_YES);
}

uint32_t merge_known_keys(const struct pd_hist *from, const struct options *opt)
{
	uint32_t known = KEY(STATE) | (from->flags & PD_HIST_HOSTS ? 0 : KEY(HOST));

	for (size_t n = 0; n < from->nr_keys; n++)
		known |= 1U << from->keys[n];
	known |= from->flags & PD_HIST_DETAIL ? KEYS_THREAD | KEY(SYMBOL) : 0;
	if (from->flags & PD_HIST_DETAIL && !has_children(from, opt)) /* callers have neither */
		known |= KEY(ADDR) | KEY(SRCLINE);
	known |= from->flags & PD_HIST_STACKS ? KEY(PARENT) : 0;
	return known | keys_from_details(keys_details(known, from->flags), from->flags);
}

/*
 * Only the sampled frame keeps all its details, since callers' addresses would multiply the stacks.
 */
static void keep_detail(struct merger *m, const struct pd_row *old, struct pd_row *row)
{
	row->frame = import_whole_frame(&m->importer, old->frame);
	row->comm = import_string(&m->importer, old->comm);
	row->pid = old->pid;
	row->tgid = old->tgid;
	row->time = old->time + (m->shift ? m->shift + m->from->slice / 2 : 0);
}

/*
 * Under --detail, only the row's frame has an address and a line.  Put that frame on top of the
 * stack too.
 */
static uint32_t with_own_frame(struct merger *m, const struct pd_row *old, uint32_t stack)
{
	const struct pd_frame *top = &m->from->frames.items[m->from->nodes.items[old->stack].frame];
	const struct pd_frame *own = &m->from->frames.items[old->frame];

	if (!(m->from->flags & PD_HIST_DETAIL) || !stack || top == own ||
	    stack_filter_own(&m->row_filter.stacks, old->stack) != old->stack ||
	    top->flags & PD_FRAME_INLINED || top->object != own->object ||
	    top->symbol != own->symbol)
		return stack;
	return pd_hist_node(m->to, m->to->nodes.items[stack].caller,
			    import_frame(&m->importer, old->frame));
}

static struct pd_row translate(struct merger *m, const struct pd_row *old)
{
	struct pd_row row = { .event = m->events[old->event],
			      .mode = old->mode,
			      .samples = old->samples,
			      .period = old->period,
			      .nested = old->nested,
			      .recursive = old->recursive };

	row.frame = m->opt->detail ? 0 : import_frame(&m->importer, old->frame);
	row.source = m->keys & KEYS_FROM ? import_frame(&m->importer, old->source) : 0;
	if (m->importer.stacks) {
		row.stack = with_own_frame(m, old, import_stack(&m->importer, old->stack));
		row.cut = row_filter_stack_end(&m->row_filter, old->stack) ? 0 : old->cut;
	}
	row.time = m->keys & KEY(TIME) ? old->time : 0;
	for (uint32_t n = 0; n < m->to->nr_keys; n++) {
		enum pd_key key = m->to->keys[n];

		if (pd_keys[key].type == PD_TYPE_TEXT && key != PD_KEY_PARENT)
			PD_ROW_VALUE(&row, key) =
			    import_string(&m->importer, PD_ROW_VALUE(old, key));
		else if (pd_keys[key].type <= PD_TYPE_VERDICT)
			PD_ROW_VALUE(&row, key) = PD_ROW_VALUE(old, key);
	}
	row.state = old->state;
	if (!row.state && m->from->events.items[old->event].timing == PD_TIMING_WAIT)
		row.state = PD_WAITING; /* version 1 has none */
	row.host = row.host ? row.host : m->host;
	if (m->opt->detail)
		keep_detail(m, old, &row);
	return row;
}

/*
 * Apply --time to the slices of an interval's histogram.  A recording's samples were filtered as
 * they were counted.
 */
static bool is_in_time(const struct merger *m, const struct pd_row *row)
{
	return !(m->from->flags & PD_HIST_INTERVAL) || !m->from->slice || m->opt->interval ||
	       range_filter_overlaps(&m->opt->filter.times, row->time, row->time + m->from->slice);
}

/* Under --hide, a row goes to a caller that is shown, in the mode of that code. */
static struct pd_row without_hidden_leaf(const struct merger *m, struct pd_row row)
{
	const struct pd_hist *h = m->from;
	uint32_t leaf = stack_filter_leaf(&m->row_filter.stacks, &row);

	if (leaf != row.frame &&
	    h->objects.items[h->frames.items[leaf].object].kind != PD_OBJECT_KERNEL)
		row.mode = PERF_RECORD_MISC_USER;
	row.frame = leaf;
	return row;
}

static void add_row(struct merger *m, const struct pd_row *old)
{
	if (m->events[old->event] == NO_EVENT)
		return;

	struct pd_hist_event *event = &m->to->events.items[m->events[old->event]];
	uint32_t parent = 0;
	enum row_verdict row_verdict =
	    is_in_time(m, old) ? row_filter_apply(&m->row_filter, old, &parent) : ROW_UNCOUNTED;

	if (row_verdict == ROW_UNCOUNTED) {
		event->all.samples -= old->samples;
		event->all.period -= old->period;
	}
	if (row_verdict < ROW_KEPT_FOR_CALLERS)
		return;

	struct pd_row shown = without_hidden_leaf(m, *old), row = translate(m, &shown);

	if (m->keys & KEY(PARENT))
		row.parent =
		    parent ? import_string(&m->importer, parent) : pd_hist_string(m->to, NO_PARENT);
	event->kept.samples += row_verdict == ROW_KEPT ? row.samples : 0;
	event->kept.period += row_verdict == ROW_KEPT ? row.period : 0;
	if (m->to->flags & PD_HIST_SAMPLES)
		*PD_PUSH(m->to->rows) = row;
	else if (m->to->flags & PD_HIST_LATENCY && old->distribution)
		pd_hist_add_distribution(m->to,
					 m->opt->detail
					     ? time_slices_add(m->slices, m->to, row, row.time)
					     : pd_hist_row(m->to, &row),
					 m->from, old);
	else if (m->opt->detail)
		time_slices_queue(m->slices, m->to, &row);
	else
		rows_queue(m->to, &row);
}

static void add_rows(struct merger *m)
{
	enum { AHEAD = 8 };
	const struct pd_row *rows = m->from->rows.items;
	size_t count = m->from->rows.count;

	if (m->opt->detail && !(m->to->flags & PD_HIST_SAMPLES)) /* few such rows become equal */
		pd_index_reserve(&m->to->row_index, count);
	for (size_t n = 0; n < count; n++) {
		if (n + AHEAD < count) /* rows come in no order of their stacks */
			import_prefetch_stack(&m->importer, rows[n + AHEAD].stack);
		add_row(m, &rows[n]);
	}
	if (!(m->to->flags & PD_HIST_SAMPLES))
		pd_hist_settle_rows(m->to);
}

/* Each host, and each boot, has its own clock, so times are brought together by their dates. */
static void add_times(struct merger *m)
{
	struct pd_hist *to = m->to;
	const struct pd_hist *from = m->from;

	if (!from->start)
		return;
	to->epoch = !to->start ? from->epoch : from->epoch ? to->epoch : 0;
	m->shift = to->epoch ? from->epoch - to->epoch : 0;
	if ((int64_t)(from->start + m->shift - from->slice) <= 0 &&
	    m->shift) { /* it starts before time 0 of the destination's clock */
		time_slices_shift(m->slices, to, -m->shift);
		m->shift = 0;
	}
	if (!to->start || from->start + m->shift < to->start)
		to->start = from->start + m->shift;
	if (from->end + m->shift > to->end)
		to->end = from->end + m->shift;
}

static void add_totals(struct merger *m)
{
	struct pd_hist *to = m->to;
	const struct pd_hist *from = m->from;

	to->flags |= (m->importer.stacks ? PD_HIST_STACKS : 0) |
		     (m->row_filter.children ? PD_HIST_CHILDREN : 0) |
		     (from->flags & (PD_HIST_HOSTS | PD_HIST_INCOMPLETE));
	if (m->opt->detail) {
		to->flags |= PD_HIST_DETAIL;
		time_slices_widen(to, from->slice);
	}
	pd_hist_add_filters(to, pd_hist_text(from, from->filters));
	pd_hist_add_filters(to, m->opt->filter.description);
	pd_losses_add(&to->losses, &from->losses);
	add_times(m);
	for (size_t n = 0; n < from->thread_counts.count; n++) {
		struct pd_thread_count count = from->thread_counts.items[n];

		count.event = m->events[count.event];
		if (count.event != NO_EVENT)
			*PD_PUSH(to->thread_counts) = count;
	}
}

static void decide(struct merger *m, const char *host)
{
	const struct options *opt = m->opt;
	uint32_t flags = m->from->flags;

	for (size_t n = 0; n < m->to->nr_keys; n++)
		m->keys |= 1U << m->to->keys[n];
	m->importer.stacks = flags & PD_HIST_STACKS && opt->stacks != CHOICE_NO;
	m->importer.sites = opt->detail;
	m->row_filter.children = has_children(m->from, opt);
	m->row_filter.new_parents =
	    flags & PD_HIST_STACKS && (m->keys | filter_keys(&opt->filter)) & KEY(PARENT) &&
	    (opt->filter.parent_text || !pd_hist_has_key(m->from, PD_KEY_PARENT));
	m->importer.details = keys_details(m->keys, m->importer.stacks ? PD_HIST_STACKS : 0);
	if (m->keys & KEY(HOST) && !pd_hist_has_key(m->from, PD_KEY_HOST))
		m->host = pd_hist_string(m->to, host);
}

void merge(struct pd_hist *to, struct time_slices *slices, const struct pd_hist *from,
	   const char *host, struct options *opt)
{
	struct merger m = {
		.to = to,
		.slices = slices,
		.from = from,
		.opt = opt,
		.importer = { .to = to, .from = from, .row_filter = &m.row_filter },
		.row_filter = { .from = from, .filter = &opt->filter, .max_stack = opt->max_stack }
	};

	decide(&m, host);
	row_filter_init(&m.row_filter);
	importer_init(&m.importer);
	m.events = match_events(&m.importer, opt->wall);
	add_totals(&m);
	add_rows(&m);
	importer_free(&m.importer);
	row_filter_free(&m.row_filter);
	free(m.events);
}
