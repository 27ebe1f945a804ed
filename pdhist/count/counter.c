#include "pdhist/count/counter.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/event_name.h"

static void add_sample(void *counter, const struct pd_event *event, const struct pd_sample *s,
		       uint16_t misc);

static uint32_t flags_for(const struct pd_meta *meta, const struct options *opt)
{
	bool recorded = false;

	for (size_t n = 0; n < meta->events.count; n++)
		recorded |= stacks_recorded(meta->events.items[n]);
	if (!recorded && (opt->stacks == CHOICE_YES || opt->children == CHOICE_YES))
		pd_fail("%s: the samples carry no call chains; record again with -g or "
			"--call-graph dwarf",
			opt->stacks == CHOICE_YES ? "-g" : "--children");
	return ((recorded || opt->inlines) && opt->stacks != CHOICE_NO ? PD_HIST_STACKS : 0) |
	       (opt->children == CHOICE_YES ? PD_HIST_CHILDREN : 0);
}

struct counter *counter_new(struct pd_reader *in, struct machine *machine,
			    const struct options *opt)
{
	struct counter *c = pd_alloc(1, sizeof(*c));

	c->in = in;
	c->machine = machine;
	c->opt = opt;
	c->keys = opt->keys.count ? opt->keys : keys_parse("comm,dso,symbol");
	keys_check(&c->keys, &in->meta);
	pd_hist_init(&c->hist);
	keys_give(&c->keys, &c->hist);
	c->hist.flags = flags_for(&in->meta, opt);
	namer_init(&c->namer, &c->hist, keys_details(c->keys.mask, c->hist.flags), opt->inlines);
	resolver_init(&c->namer.resolver, &opt->symbols, &in->meta, machine);
	c->namer.resolver.wants_code =
	    opt->inlines || c->namer.details & (DETAIL_ADDR | DETAIL_FILE);
	stacks_init(&c->stacks, &c->namer, opt->max_stack);
	c->deferred = (struct deferred){ .count = add_sample, .context = c };
	return c;
}

void counter_free(struct counter *c)
{
	flat_free(&c->flat);
	stacks_finish(&c->stacks);
	namer_free(&c->namer);
	pd_hist_free(&c->hist);
	pd_index_free(&c->reading_index);
	free(c->readings.items);
	free(c);
}

struct pd_row counter_row_of(struct counter *c, const struct thread *thread, int32_t pid,
			     int32_t cpu)
{
	struct pd_row row = { 0 };
	uint32_t mask = c->keys.mask;
	char unnamed[16];

	if (mask & KEY(COMM)) {
		if (!thread->comm)
			snprintf(unnamed, sizeof(unnamed), ":%d", thread->tid);
		row.comm = pd_hist_string(&c->hist, thread->comm ? thread->comm : unnamed);
	}
	row.pid = mask & KEY(PID) ? thread->tid : 0;
	row.tgid = mask & KEY(TGID) ? pid : 0;
	row.cpu = mask & KEY(CPU) ? cpu : 0;
	return row;
}

static void declare_events(struct counter *c)
{
	while (c->hist.events.count < c->in->meta.events.count)
		*PD_PUSH(c->hist.events) = (struct pd_hist_event){ 0 };
}

void counter_add_row(struct counter *c, const struct pd_row *row)
{
	declare_events(c);

	struct pd_hist_event *event = &c->hist.events.items[row->event];

	event->all.samples += row->samples;
	event->all.period += row->period;
	event->kept = event->all;
	pd_hist_row(&c->hist, row);
}

void counter_note_times(struct counter *c, uint64_t first, uint64_t last)
{
	if (first && (!c->hist.start || first < c->hist.start))
		c->hist.start = first;
	if (last > c->hist.end)
		c->hist.end = last;
}

/* Inherited counters count for each thread apart, under one id. */
static uint64_t rise(struct counter *c, uint64_t id, uint64_t value)
{
	struct pd_probe probe = pd_index_probe(&c->reading_index, pd_hash(0, id));

	for (uint32_t n; pd_index_next(&c->reading_index, &probe, &n);) {
		struct reading *last = &c->readings.items[n];

		if (last->id == id) {
			uint64_t before = last->value;

			last->value = value;
			return value >= before ? value - before : value; /* else it began anew */
		}
	}
	pd_index_add(&c->reading_index, &probe, c->readings.count);
	*PD_PUSH(c->readings) = (struct reading){ .id = id, .value = value };
	return value;
}

/* Each value gives its own event a sample, whose period is the rise since the last. */
static void add_counts(struct counter *c, const struct pd_event *leader, const struct pd_sample *s,
		       struct pd_row *row)
{
	for (uint64_t n = 0; n < s->counts.values.count; n++) {
		const unsigned char *item = s->counts.values.data + n * s->counts.stride;
		uint64_t id = pd_load64(item + s->counts.id);
		const struct pd_event *event = pd_meta_event_by_id(&c->in->meta, id);

		row->period = rise(c, leader->attr.inherit ? pd_hash(id, (uint32_t)s->tid) : id,
				   pd_load64(item));
		if (event && row->period) {
			row->event = event->index;
			counter_add_row(c, row);
		}
	}
}

static void add_sample(void *counter, const struct pd_event *event, const struct pd_sample *s,
		       uint16_t misc)
{
	struct counter *c = counter;
	uint16_t cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const struct thread *thread = threads_get(&c->machine->threads, s->pid, s->tid);
	const struct space *space = machine_space(c->machine, thread, cpumode);
	struct pd_row row = counter_row_of(c, thread, s->pid, s->cpu);

	row.event = event->index;
	row.mode = cpumode;
	row.frame = namer_frame(&c->namer, namer_place(&c->namer, space, s->ip));
	if (c->hist.flags & PD_HIST_STACKS)
		row.stack = stacks_node(&c->stacks, event, s, thread, cpumode);
	row.samples = 1;
	row.period = s->period;
	counter_note_times(c, s->time, s->time);
	if (s->counts.id)
		add_counts(c, event, s, &row);
	else
		counter_add_row(c, &row);
}

void counter_add(struct counter *c, const struct pd_span *span)
{
	const struct pd_event *event = span->event;
	struct pd_sample sample;

	if (!c->hist.flags && !(event->attr.sample_type & PERF_SAMPLE_READ) && event->layout.ip &&
	    event->layout.tid) {
		flat_add(c, span);
		return;
	}
	for (const unsigned char *p = span->first.data; p < span->end; p += pd_load16(p + 6)) {
		struct pd_record rec = pd_record_at(p);

		if (!pd_parse_sample(event, &rec, &sample))
			pd_reader_malformed(c->in, pd_chunk_offset(span->chunk, p), &rec);
		else if (!deferred_hold(&c->deferred, event, &rec, &sample))
			add_sample(c, event, &sample, rec.misc);
	}
}

static void name_events(struct counter *c)
{
	declare_events(c);
	for (size_t n = 0; n < c->hist.events.count; n++) {
		const struct pd_event *event = c->in->meta.events.items[n];
		char *name = pd_event_name(&c->in->meta, event);

		c->hist.events.items[n].name = pd_hist_string(&c->hist, name);
		if (event->attr.type == PERF_TYPE_SOFTWARE &&
		    event->attr.config <= PERF_COUNT_SW_TASK_CLOCK)
			c->hist.events.items[n].unit = pd_hist_string(&c->hist, "nanoseconds");
		free(name);
	}
}

struct pd_hist counter_finish(struct counter *c, bool *indexed)
{
	deferred_finish(&c->deferred);
	flat_fold(c);
	*indexed = !namer_finish(&c->namer);
	name_events(c);

	struct pd_hist hist = c->hist;

	c->hist = (struct pd_hist){ 0 };
	return hist;
}
