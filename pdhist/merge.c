#include "pdhist/merge.h"

#include <stdlib.h>

/* Each table gives, for a number in from, the one in to; 0 until it is first needed. */
struct merger {
	struct pd_hist *to;
	const struct pd_hist *from;
	const struct options *opt;
	uint32_t keys;
	unsigned details;
	bool stacks;
	uint32_t *strings, *objects, *frames, *nodes, *events;
	PD_ARRAY(uint32_t) path;
};

uint32_t merge_known_keys(const struct pd_hist *from)
{
	uint32_t known = from->flags & PD_HIST_HOSTS ? 0 : KEY(HOST);

	for (size_t n = 0; n < from->nr_keys; n++)
		known |= 1U << from->keys[n];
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
		m->objects[n] = pd_hist_object(m->to, &object);
	}
	return m->objects[n];
}

static uint32_t frame_of(struct merger *m, uint32_t n)
{
	if (m->frames[n])
		return m->frames[n];

	const struct pd_frame *old = &m->from->frames.items[n];
	struct pd_frame frame = { .flags = m->stacks ? old->flags : 0 };

	if (m->details & DETAIL_DSO)
		frame.object = object_of(m, old->object);
	if (m->details & DETAIL_SYMBOL)
		frame.symbol = string_of(m, old->symbol);
	if (m->details & DETAIL_ADDR) {
		frame.addr = old->addr;
		frame.symbol_offset = old->symbol_offset;
	}
	if (m->details & DETAIL_FILE)
		frame.file = string_of(m, old->file);
	if (m->details & DETAIL_LINE)
		frame.line = old->line;
	return m->frames[n] = pd_hist_frame(m->to, &frame);
}

static uint32_t node_of(struct merger *m, uint32_t n)
{
	const struct pd_node *nodes = m->from->nodes.items;

	for (uint32_t at = n; at && !m->nodes[at]; at = nodes[at].caller)
		*PD_PUSH(m->path) = at;
	while (m->path.count) {
		uint32_t at = m->path.items[--m->path.count];

		m->nodes[at] =
		    pd_hist_node(m->to, m->nodes[nodes[at].caller], frame_of(m, nodes[at].frame));
	}
	return m->nodes[n];
}

/* Its innermost max_stack frames, among which inlined ones do not count. */
static uint32_t cut_stack(struct merger *m, uint32_t n)
{
	const struct pd_node *nodes = m->from->nodes.items;
	uint32_t node = 0;

	for (size_t depth = 0; n && depth < m->opt->max_stack; n = nodes[n].caller) {
		*PD_PUSH(m->path) = nodes[n].frame;
		depth += !(m->from->frames.items[nodes[n].frame].flags & PD_FRAME_INLINED);
	}
	while (m->path.count)
		node = pd_hist_node(m->to, node, frame_of(m, m->path.items[--m->path.count]));
	return node;
}

/* Two events of one input that have the same name stay two: the nth matches the nth. */
static void match_events(struct merger *m)
{
	bool *taken = pd_alloc(m->to->events.count + m->from->events.count, sizeof(*taken));

	for (size_t n = 0; n < m->from->events.count; n++) {
		const struct pd_hist_event *old = &m->from->events.items[n];
		uint32_t name = string_of(m, old->name), at = 0;

		while (at < m->to->events.count &&
		       (taken[at] || m->to->events.items[at].name != name))
			at++;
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

static void add_row(struct merger *m, const struct pd_row *old, uint32_t host)
{
	struct pd_row row = { .event = m->events[old->event],
			      .mode = old->mode,
			      .samples = old->samples,
			      .period = old->period };
	struct pd_total *kept = &m->to->events.items[row.event].kept;

	row.frame = frame_of(m, old->frame);
	row.source = m->keys & KEYS_FROM ? frame_of(m, old->source) : 0;
	if (m->stacks)
		row.stack = m->opt->max_stack < STACK_DEPTH_MAX ? cut_stack(m, old->stack)
								: node_of(m, old->stack);
	row.comm = m->keys & KEY(COMM) ? string_of(m, old->comm) : 0;
	row.trace = m->keys & KEY(TRACE) ? string_of(m, old->trace) : 0;
	row.parent = m->keys & KEY(PARENT) ? string_of(m, old->parent) : 0;
	row.host = !(m->keys & KEY(HOST)) ? 0 : old->host ? string_of(m, old->host) : host;
	row.pid = m->keys & KEY(PID) ? old->pid : 0;
	row.tgid = m->keys & KEY(TGID) ? old->tgid : 0;
	row.cpu = m->keys & KEY(CPU) ? old->cpu : 0;
	row.time = m->keys & KEY(TIME) ? old->time : 0;
	row.mispredict = m->keys & KEY(MISPREDICT) ? old->mispredict : 0;
	kept->samples += row.samples;
	kept->period += row.period;
	pd_hist_row(m->to, &row);
}

static void add_totals(struct merger *m)
{
	struct pd_hist *to = m->to;
	const struct pd_hist *from = m->from;

	if (m->stacks)
		to->flags |= PD_HIST_STACKS;
	if (m->stacks && (m->opt->children == CHOICE_AUTO ? from->flags & PD_HIST_CHILDREN
							  : m->opt->children == CHOICE_YES))
		to->flags |= PD_HIST_CHILDREN;
	to->flags |= from->flags & PD_HIST_HOSTS;
	to->lost += from->lost;
	if (from->start && (!to->start || from->start < to->start))
		to->start = from->start;
	if (from->end > to->end)
		to->end = from->end;
	for (size_t n = 0; n < from->thread_counts.count; n++) {
		struct pd_thread_count *count = PD_PUSH(to->thread_counts);

		*count = from->thread_counts.items[n];
		count->event = m->events[count->event];
	}
}

void merge(struct pd_hist *to, const struct pd_hist *from, const char *host,
	   const struct options *opt)
{
	struct merger m = { .to = to,
			    .from = from,
			    .opt = opt,
			    .stacks = from->flags & PD_HIST_STACKS && opt->stacks != CHOICE_NO };

	for (size_t n = 0; n < to->nr_keys; n++)
		m.keys |= 1U << to->keys[n];
	m.details = keys_details(m.keys, m.stacks ? PD_HIST_STACKS : 0);
	m.strings = pd_alloc(from->strings.count, sizeof(uint32_t));
	m.objects = pd_alloc(from->objects.count, sizeof(uint32_t));
	m.frames = pd_alloc(from->frames.count, sizeof(uint32_t));
	m.nodes = pd_alloc(from->nodes.count, sizeof(uint32_t));
	m.events = pd_alloc(from->events.count, sizeof(uint32_t));
	match_events(&m);
	add_totals(&m);

	bool lacks_hosts = m.keys & KEY(HOST) && !pd_hist_has_key(from, PD_KEY_HOST);
	uint32_t host_string = lacks_hosts ? pd_hist_string(to, host) : 0;

	for (size_t n = 0; n < from->rows.count; n++)
		add_row(&m, &from->rows.items[n], host_string);
	free(m.strings);
	free(m.objects);
	free(m.frames);
	free(m.nodes);
	free(m.events);
	free(m.path.items);
}
