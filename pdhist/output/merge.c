#include "pdhist/output/merge.h"

#include <stdlib.h>

#include "common/base/message.h"
#include "pdhist/output/intern.h"

enum { NO_EVENT = UINT16_MAX };

enum verdict { JUDGED = 1 << 0, PASSES = 1 << 1, IS_PARENT = 1 << 2 };

/* Each table gives, for a number in from, the one in to; 0 until it is first needed. */
struct merger {
	struct pd_hist *to;
	const struct pd_hist *from;
	struct options *opt;
	uint32_t keys;
	unsigned details;
	bool stacks, children, new_parents;
	uint32_t host;
	uint32_t *strings, *objects, *frames, *nodes, *events;
	bool *addressed;	 /* by frame: its function's address is worth keeping */
	uint8_t *frame_verdicts; /* enum verdict bits */
	uint32_t *parents;	 /* by node: 1 + the string, in from, of its innermost parent */
	PD_ARRAY(uint32_t) path;
};

uint32_t merge_known_keys(const struct pd_hist *from)
{
	uint32_t known = from->flags & PD_HIST_HOSTS ? 0 : KEY(HOST);

	for (size_t n = 0; n < from->nr_keys; n++)
		known |= 1U << from->keys[n];
	known |= from->flags & PD_HIST_STACKS ? KEY(PARENT) : 0;
	return known | keys_from_details(keys_details(known, from->flags), from->flags);
}

static uint32_t string_of(struct merger *m, uint32_t n)
{
	if (n && !m->strings[n])
		m->strings[n] = pd_hist_string(m->to, pd_hist_text(m->from, n));
	return m->strings[n];
}

static uint32_t object_of(struct merger *m, uint32_t n)
{
	const struct pd_object *old = &m->from->objects.items[n];

	if (n && !m->objects[n]) {
		struct pd_object object = { .name = string_of(m, old->name), .kind = old->kind };

		object.path = string_of(m, old->path);
		object.build_id = string_of(m, old->build_id);
		m->objects[n] = intern_object(m->to, &object);
	}
	return m->objects[n];
}

static bool judge(struct merger *m, uint32_t n, enum verdict question)
{
	const struct pd_frame *frame = &m->from->frames.items[n];
	struct filter *filter = &m->opt->filter;

	if (!m->frame_verdicts[n]) {
		bool passes = !(frame->flags & PD_FRAME_FILTERED) &&
			      filter_passes_frame(filter, m->from, frame);
		bool parent =
		    m->new_parents && frame->symbol &&
		    regexec(&filter->parent, pd_hist_text(m->from, frame->symbol), 0, NULL, 0) == 0;

		m->frame_verdicts[n] =
		    (uint8_t)(JUDGED | (passes ? PASSES : 0) | (parent ? IS_PARENT : 0));
	}
	return m->frame_verdicts[n] & question;
}

static int compare_names(const void *left, const void *right, void *frames)
{
	const struct pd_frame *a = (const struct pd_frame *)frames + *(const uint32_t *)left;
	const struct pd_frame *b = (const struct pd_frame *)frames + *(const uint32_t *)right;

	return a->object != b->object	? PD_COMPARE(a->object, b->object)
	       : a->symbol != b->symbol ? PD_COMPARE(a->symbol, b->symbol)
					: PD_COMPARE(a->variant, b->variant);
}

/*
 * With no build-id, two inputs may have different builds of what looks like one object.  A
 * function's address would then part it from itself, so it is kept only where nothing else tells.
 */
static bool *find_addressed(const struct pd_hist *h)
{
	struct pd_frame *frames = h->frames.items;
	bool *addressed = pd_alloc(h->frames.count, sizeof(*addressed));
	uint32_t *order = pd_alloc(h->frames.count, sizeof(*order));
	size_t count = 0;

	for (uint32_t n = 0; n < h->frames.count; n++) {
		addressed[n] = h->objects.items[frames[n].object].build_id;
		if (!addressed[n] && frames[n].function)
			order[count++] = n;
	}
	qsort_r(order, count, sizeof(*order), compare_names, frames);
	for (size_t start = 0, end = 0; start < count;) {
		bool several = false;

		for (; end < count && !compare_names(order + start, order + end, frames); end++)
			several |= frames[order[end]].function != frames[order[start]].function;
		while (start < end)
			addressed[order[start++]] = several;
	}
	free(order);
	return addressed;
}

static uint32_t frame_of(struct merger *m, uint32_t n)
{
	if (m->frames[n])
		return m->frames[n];

	const struct pd_frame *old = &m->from->frames.items[n];
	struct pd_frame frame = { .flags = m->stacks ? old->flags & PD_FRAME_INLINED : 0 };

	if (m->children && !judge(m, n, PASSES))
		frame.flags |= PD_FRAME_FILTERED;

	if (m->details & DETAIL_DSO)
		frame.object = object_of(m, old->object);
	if (m->details & DETAIL_SYMBOL) {
		frame.symbol = string_of(m, old->symbol);
		frame.variant = string_of(m, old->variant);
		frame.function = m->addressed[n] ? old->function : 0;
	}
	if (m->details & DETAIL_ADDR) {
		frame.addr = old->addr;
		frame.symbol_offset = old->symbol_offset;
	}
	if (m->details & DETAIL_FILE)
		frame.file = string_of(m, old->file);
	if (m->details & DETAIL_LINE)
		frame.line = old->line;
	return m->frames[n] = intern_frame(m->to, &frame);
}

static uint32_t node_of(struct merger *m, uint32_t n)
{
	const struct pd_node *nodes = m->from->nodes.items;

	for (uint32_t at = n; at && !m->nodes[at]; at = nodes[at].caller)
		*PD_PUSH(m->path) = at;
	while (m->path.count) {
		uint32_t at = m->path.items[--m->path.count];

		m->nodes[at] =
		    intern_node(m->to, m->nodes[nodes[at].caller], frame_of(m, nodes[at].frame));
	}
	return m->nodes[n];
}

/*
 * The first node that --max-stack cuts off a stack, or 0; inlined frames do not count.  As in a
 * recording, nothing sees the stack beyond it.
 */
static uint32_t end_of(const struct merger *m, uint32_t n)
{
	const struct pd_node *nodes = m->from->nodes.items;

	if (m->opt->max_stack >= STACK_DEPTH_MAX)
		return 0;
	for (size_t depth = 0; n && depth < m->opt->max_stack; n = nodes[n].caller)
		depth += !(m->from->frames.items[nodes[n].frame].flags & PD_FRAME_INLINED);
	return n;
}

static uint32_t stack_of(struct merger *m, uint32_t n)
{
	const struct pd_node *nodes = m->from->nodes.items;
	uint32_t node = 0, end = end_of(m, n);

	if (!end)
		return node_of(m, n);
	for (; n != end; n = nodes[n].caller)
		*PD_PUSH(m->path) = nodes[n].frame;
	while (m->path.count)
		node = intern_node(m->to, node, frame_of(m, m->path.items[--m->path.count]));
	return node;
}

/* Two events of one input that have the same name stay two: the nth matches the nth. */
static void match_events(struct merger *m)
{
	bool *taken = pd_alloc(m->to->events.count + m->from->events.count, sizeof(*taken));

	for (size_t n = 0; n < m->from->events.count; n++) {
		const struct pd_hist_event *old = &m->from->events.items[n];
		m->events[n] = NO_EVENT;
		if (!filter_passes_event(&m->opt->filter, pd_hist_text(m->from, old->name)))
			continue;

		uint32_t name = string_of(m, old->name), at = 0;

		while (at < m->to->events.count &&
		       (taken[at] || m->to->events.items[at].name != name))
			at++;
		if (at == PD_EVENTS_MAX)
			pd_fail("the inputs have more than %d different events, which is the limit",
				PD_EVENTS_MAX);
		if (at == m->to->events.count)
			*PD_PUSH(m->to->events) = (struct pd_hist_event){ .name = name };
		taken[at] = true;
		m->events[n] = at;

		struct pd_hist_event *event = &m->to->events.items[at];

		event->group = old->group ? string_of(m, old->group) : event->group;
		event->unit = old->unit ? string_of(m, old->unit) : event->unit;
		event->all.samples += old->all.samples;
		event->all.period += old->all.period;
	}
	free(taken);
}

/* The innermost function on the stack that -p matches, as a string of from; or 0. */
static uint32_t parent_of(struct merger *m, uint32_t stack)
{
	const struct pd_node *nodes = m->from->nodes.items;
	uint32_t at = stack, end = end_of(m, stack);

	if (end) {
		while (at != end && !judge(m, nodes[at].frame, IS_PARENT))
			at = nodes[at].caller;
		return at == end ? 0 : m->from->frames.items[nodes[at].frame].symbol;
	}
	while (at && !m->parents[at] && !judge(m, nodes[at].frame, IS_PARENT))
		at = nodes[at].caller;

	uint32_t parent = !at		   ? 0
			  : m->parents[at] ? m->parents[at] - 1
					   : m->from->frames.items[nodes[at].frame].symbol;

	for (; stack != at; stack = nodes[stack].caller)
		m->parents[stack] = parent + 1;
	return parent;
}

static bool has_passing_caller(struct merger *m, uint32_t stack)
{
	const struct pd_node *nodes = m->from->nodes.items;

	uint32_t end = end_of(m, stack);

	while (stack != end && !judge(m, nodes[stack].frame, PASSES))
		stack = nodes[stack].caller;
	return stack != end;
}

static struct pd_row translate(struct merger *m, const struct pd_row *old)
{
	struct pd_row row = { .event = m->events[old->event],
			      .mode = old->mode,
			      .samples = old->samples,
			      .period = old->period };

	row.frame = frame_of(m, old->frame);
	row.source = m->keys & KEYS_FROM ? frame_of(m, old->source) : 0;
	if (m->stacks)
		row.stack = stack_of(m, old->stack);
	row.comm = m->keys & KEY(COMM) ? string_of(m, old->comm) : 0;
	row.trace = m->keys & KEY(TRACE) ? string_of(m, old->trace) : 0;
	row.host = !(m->keys & KEY(HOST)) ? 0 : old->host ? string_of(m, old->host) : m->host;
	row.pid = m->keys & KEY(PID) ? old->pid : 0;
	row.tgid = m->keys & KEY(TGID) ? old->tgid : 0;
	row.cpu = m->keys & KEY(CPU) ? old->cpu : 0;
	row.time = m->keys & KEY(TIME) ? old->time : 0;
	row.mispredict = m->keys & KEY(MISPREDICT) ? old->mispredict : 0;
	return row;
}

static void add_row(struct merger *m, const struct pd_row *old)
{
	static const char other[] = "[other]";
	struct filter *filter = &m->opt->filter;

	if (m->events[old->event] == NO_EVENT)
		return;

	struct pd_hist_event *event = &m->to->events.items[m->events[old->event]];

	if (!filter_counts_row(filter, m->from, old)) {
		event->all.samples -= old->samples;
		event->all.period -= old->period;
		return;
	}

	uint32_t parent = m->new_parents ? parent_of(m, old->stack) : old->parent;
	bool passes =
	    judge(m, old->frame, PASSES) || (old->source && judge(m, old->source, PASSES));

	/* With --children, a row that fails still adds to its callers that pass. */
	if (!filter_passes_thread(filter, m->from, old) ||
	    (!passes && !(m->children && has_passing_caller(m, old->stack))) ||
	    (filter->exclude_other &&
	     (!parent || strcmp(pd_hist_text(m->from, parent), other) == 0)))
		return;

	struct pd_row row = translate(m, old);

	if (m->keys & KEY(PARENT))
		row.parent = parent ? string_of(m, parent) : pd_hist_string(m->to, other);
	event->kept.samples += passes ? row.samples : 0;
	event->kept.period += passes ? row.period : 0;
	if (m->to->flags & PD_HIST_SAMPLES)
		*PD_PUSH(m->to->rows) = row;
	else
		intern_row(m->to, &row);
}

static void add_totals(struct merger *m)
{
	struct pd_hist *to = m->to;
	const struct pd_hist *from = m->from;

	to->flags |= (m->stacks ? PD_HIST_STACKS : 0) | (m->children ? PD_HIST_CHILDREN : 0) |
		     (from->flags & (PD_HIST_HOSTS | PD_HIST_INCOMPLETE));
	to->lost += from->lost;
	to->throttles += from->throttles;
	if (from->start && (!to->start || from->start < to->start))
		to->start = from->start;
	if (from->end > to->end)
		to->end = from->end;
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
	m->stacks = flags & PD_HIST_STACKS && opt->stacks != CHOICE_NO;
	m->children = m->stacks && (opt->children == CHOICE_AUTO ? flags & PD_HIST_CHILDREN
								 : opt->children == CHOICE_YES);
	m->new_parents = flags & PD_HIST_STACKS &&
			 (m->keys | filter_keys(&opt->filter)) & KEY(PARENT) &&
			 (opt->filter.parent_text || !pd_hist_has_key(m->from, PD_KEY_PARENT));
	m->details = keys_details(m->keys, m->stacks ? PD_HIST_STACKS : 0);
	if (m->keys & KEY(HOST) && !pd_hist_has_key(m->from, PD_KEY_HOST))
		m->host = pd_hist_string(m->to, host);
}

void merge(struct pd_hist *to, const struct pd_hist *from, const char *host, struct options *opt)
{
	struct merger m = { .to = to, .from = from, .opt = opt };

	decide(&m, host);
	m.strings = pd_alloc(from->strings.count, sizeof(uint32_t));
	m.objects = pd_alloc(from->objects.count, sizeof(uint32_t));
	m.frames = pd_alloc(from->frames.count, sizeof(uint32_t));
	m.frame_verdicts = pd_alloc(from->frames.count, sizeof(uint8_t));
	m.addressed = find_addressed(from);
	m.nodes = pd_alloc(from->nodes.count, sizeof(uint32_t));
	m.parents = pd_alloc(m.new_parents ? from->nodes.count : 0, sizeof(uint32_t));
	m.events = pd_alloc(from->events.count, sizeof(uint32_t));
	match_events(&m);
	add_totals(&m);
	for (size_t n = 0; n < from->rows.count; n++)
		add_row(&m, &from->rows.items[n]);
	free(m.strings);
	free(m.objects);
	free(m.frames);
	free(m.frame_verdicts);
	free(m.addressed);
	free(m.nodes);
	free(m.parents);
	free(m.events);
	free(m.path.items);
}
