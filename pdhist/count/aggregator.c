#include "pdhist/count/aggregator.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "pdhist/frame/fields.h"
#include "pdhist/kernel/kernel.h"

enum {
	SAMPLES_BATCH = 8192,
	HINTS = 1 << 16,
	HINT_STRIDE = 601, /* more buckets than a row usually spans */
	/* Between two records, so that a wrong time cannot fill the disk. */
	STEPS_MAX = 1 << 16,
	/* The most strings, frames and nodes that a series keeps between histograms. */
	NAMES_KEPT = 1 << 17,
};

static void begin_hist(struct aggregator *c)
{
	pd_hist_init(&c->hist);
	keys_copy_to(&c->plan.counted, &c->hist);
	c->hist.flags = c->plan.flags;
}

static inline void add_to_event(struct aggregator *c, const struct pd_row *row)
{
	events_declare(&c->hist, &c->in->meta);
	if (row->event != EVENT_SWITCH) {
		struct pd_hist_event *event = &c->hist.events.items[row->event];

		event->all.samples += row->samples;
		event->all.period += row->period;
		event->kept = event->all;
	}
}

void aggregator_add_instant(struct aggregator *c, struct pd_row *row)
{
	aggregator_note_times(c, row->time, row->time);
	add_to_event(c, row);
	time_slices_queue(&c->slices, &c->hist, row);
}

/* Returns the number of the row that got the samples. */
static inline uint32_t add_row(struct aggregator *c, const struct pd_row *row)
{
	add_to_event(c, row);
	if (c->plan.flags & PD_HIST_DETAIL) {
		bool spans = row->state != PD_RUNNING && row->period <= row->time;

		return time_slices_add(
		    &c->slices, &c->hist, *row,
		    MAX(row->time - (spans ? row->period : 0), c->intervals.start));
	}
	if (!(c->plan.flags & PD_HIST_SAMPLES))
		return pd_hist_row(&c->hist, row);

	struct pd_row *slot = PD_PUSH(c->hist.rows);

	for (; slot > c->hist.rows.items && slot[-1].time > row->time; slot--)
		*slot = slot[-1]; /* a deferred sample comes late */
	*slot = *row;
	return (uint32_t)(slot - c->hist.rows.items);
}

/*
 * Searching for the bucket would be a fifth of the cost of counting a call, so a hint is tried
 * first.
 */
void aggregator_note_duration(struct aggregator *c, uint32_t row, uint64_t duration)
{
	if (!(c->plan.flags & PD_HIST_LATENCY) || duration == NO_DURATION)
		return;

	struct pd_distribution *d = pd_hist_distribution(&c->hist, row);
	uint32_t bucket = pd_bucket_of(duration);
	uint16_t *hint = &c->hints[(row * HINT_STRIDE + bucket) % HINTS];

	if (*hint >= d->buckets.count || d->buckets.items[*hint].number != bucket)
		*hint = (uint16_t)pd_distribution_place(d, bucket, 0);
	d->buckets.items[*hint].count++;
	d->min = d->count ? MIN(d->min, duration) : duration;
	d->max = MAX(d->max, duration);
	d->count++;
	d->sum += duration;
}

static void add_row_and_duration(struct aggregator *c, const struct pd_row *row, uint64_t duration)
{
	aggregator_note_duration(c, add_row(c, row), duration);
}

static void add_to_interval(void *aggregator, const struct pd_row *row, uint64_t duration)
{
	struct aggregator *c = aggregator;
	struct pd_row own = *row;

	own.time = MAX(row->time, c->intervals.start);
	aggregator_note_times(c, own.time, own.time);
	own.time = c->plan.flags & PD_HIST_DETAIL ? own.time : c->intervals.start;
	add_row_and_duration(c, &own, duration);
}

static void add_timed_row(void *aggregator, const struct timed_row *timed)
{
	struct aggregator *c = aggregator;

	if (c->opt->interval)
		pending_add(&c->pending, timed, c->intervals.end);
	else
		add_row_and_duration(c, &timed->row, timed->duration);
}

void aggregator_add_row(struct aggregator *c, const struct pd_row *row)
{
	if (c->opt->interval)
		add_timed_row(c, &(struct timed_row){ *row, NO_DURATION, row->time, 0 });
	else
		add_row(c, row);
}

void aggregator_note_times(struct aggregator *c, uint64_t first, uint64_t last)
{
	if (first && (!c->hist.start || first < c->hist.start))
		c->hist.start = first;
	if (last > c->hist.end)
		c->hist.end = last;
}

/*
 * Start the histogram's tables afresh, so that a long series does not grow as processes come and
 * go.
 */
static void clear_names(struct aggregator *c)
{
	struct pd_hist old = c->hist;

	wakers_clear(&c->wakers);
	symbolizer_clear(&c->symbolizer);
	callchains_clear(&c->chains);
	begin_hist(c);
	pinned_copy(&c->symbolizer.pinned, &c->hist, &old);
	pd_hist_free(&old);
	if (c->machine->dsos.all.count > 2 * c->dsos_kept && !c->deferred.waiting.count) {
		unwinder_clear(&c->chains.unwinder);
		machine_prune_dsos(c->machine, resolver_unload);
		c->dsos_kept = c->machine->dsos.all.count + 32;
	}
}

static bool finish_names(struct aggregator *c)
{
	bool renamed = symbolizer_finish(&c->symbolizer);

	advice_gather(&c->advice, &c->symbolizer, c->opt->max_stack == STACK_DEPTH_MAX);
	return renamed;
}

void aggregator_flush(struct aggregator *c)
{
	struct pd_hist *h = &c->hist;

	pending_pin_names(&c->pending, &c->symbolizer.pinned);
	imputer_pin_names(&c->imputer, c->intervals.now, &c->symbolizer.pinned);

	bool renamed = finish_names(c);

	events_describe(h, &c->in->meta, c->opt->weight);
	h->epoch = intervals_epoch(&c->intervals);
	if (c->intervals.start) {
		h->start = c->intervals.start;
		h->end = c->intervals.end;
	}
	c->deliver(c->context, h, false);
	c->delivered = true;
	h->events.count = h->thread_counts.count = 0;
	h->start = h->end = h->slice = 0;
	c->slices = (struct time_slices){ 0 };
	pd_hist_drop_rows(h);
	if (renamed || h->strings.count + h->frames.count + h->nodes.count > NAMES_KEPT ||
	    c->machine->dsos.all.count > 2 * c->dsos_kept)
		clear_names(c);
	pinned_clear(&c->symbolizer.pinned);
}

/* Count the pending rows before `until`.  Returns the earliest start of those that are left. */
static uint64_t fill_interval(struct aggregator *c, uint64_t until)
{
	deferred_flush(&c->deferred, until); /* or they would count in a later interval */

	uint64_t unimputed = imputer_flush(&c->imputer, until);
	uint64_t pending = pending_count(&c->pending, until);

	return MIN(unimputed, pending);
}

/* Deliver the intervals that have ended by that time. */
static void end_intervals(struct aggregator *c, uint64_t time)
{
	struct intervals *v = &c->intervals;

	for (uint64_t next = 0; v->start && next < v->end && v->end <= time;) {
		next = fill_interval(c, v->end);
		if (c->hist.rows.count)
			aggregator_flush(c);
		next = MIN(MAX(next, v->end), time);
		if ((time - next) / v->length > STEPS_MAX)
			next = time - STEPS_MAX * v->length;
		intervals_begin(v, next);
	}
}

/* Start the first interval, unless it has begun, for a row that begins at that time. */
static void begin_intervals(struct aggregator *c, uint64_t time)
{
	struct intervals *v = &c->intervals;

	if (v->length && !v->start)
		intervals_begin(v, MAX(v->origin ? MIN(v->origin, time) : time, 1));
}

/* The stream has reached that time.  Deliver what is due of a series. */
static void advance(struct aggregator *c, uint64_t time)
{
	struct intervals *v = &c->intervals;

	if (v->length) {
		v->now = MAX(v->now, time);
		end_intervals(c, v->now - MIN(v->now, v->delay));
	} else if (c->opt->series && c->hist.rows.count >= SAMPLES_BATCH) {
		aggregator_flush(c);
	}
}

void aggregator_set_clock(struct aggregator *c, uint64_t time, uint64_t epoch)
{
	bool ends = intervals_end_early(&c->intervals, epoch);

	if (ends) {
		end_intervals(c, time);
		fill_interval(c, time + 1);
		if (c->hist.rows.count)
			aggregator_flush(c);
	}
	intervals_set_epoch(&c->intervals, epoch);
	if (ends)
		intervals_begin(&c->intervals, time);
	if (c->intervals.start)
		advance(c, time);
}

/* An end of a branch is looked up in the process, then in the kernel. */
static uint32_t branch_end(struct aggregator *c, const struct thread *thread, uint64_t address)
{
	struct location location =
	    symbolizer_locate(&c->symbolizer, thread->process->space, address);

	return symbolizer_frame(
	    &c->symbolizer, location.dso
				? location
				: symbolizer_locate(&c->symbolizer, c->machine->kernel, address));
}

static void add_branches(struct aggregator *c, const struct thread *thread,
			 const struct pd_sample *s, struct pd_row *row)
{
	uint32_t mask = c->plan.counted.mask;
	struct perf_branch_entry entry;

	row->period = 1;
	for (uint64_t n = 0; n < s->branches.count; n++) {
		memcpy(&entry, s->branches.data + n * sizeof(entry), sizeof(entry));
		row->source = mask & KEYS_FROM ? branch_end(c, thread, entry.from) : 0;
		row->frame = branch_end(c, thread, entry.to);
		if (mask & KEY(MISPREDICT))
			row->mispredict = entry.predicted ? PD_VERDICT_NO
					  : entry.mispred ? PD_VERDICT_YES
							  : PD_VERDICT_UNKNOWN;
		aggregator_add_row(c, row);
	}
}

static void add_wait(struct aggregator *c, const struct sample_info *m, struct pd_row *row)
{
	struct wait_key key = { m->thread, pd_wait_class(m->length, m->state == PD_PREEMPTED),
				m->was_runnable, m->start + m->length };
	bool imputes = c->plan.steps & STEP_IMPUTE_STACKS;

	if (c->plan.steps & STEP_WAKERS && m->state == PD_WAITING) {
		uint32_t waker = m->open ? pd_hist_string(&c->hist, "[still waiting]")
					 : wakers_join(&c->wakers, &c->hist, m->thread->tid,
						       m->start, row, c->opt->wakers);

		row->waker = c->plan.counted.mask & KEY(WAKER) ? waker : 0;
	}

	struct timed_row timed = { *row, m->duration, m->start, 0 };

	if (m->open) {
		pending_open(&c->pending, m->open, &timed);
		return;
	}
	if (c->pending.waits.count)
		timed.counted = pending_deduct(&c->pending, m->thread->tid, key.time, row->period);
	if (imputes && m->needs_imputing) {
		imputer_impute(&c->imputer, key, timed);
		return;
	}
	if (imputes && m->sample->ip)
		imputer_add_stack(&c->imputer, key, row);
	add_timed_row(c, &timed);
}

static void add_sample(void *aggregator, const struct sample_info *info)
{
	struct aggregator *c = aggregator;
	const struct pd_event *event = info->event;
	const struct pd_sample *s = info->sample;
	const struct thread *thread = info->thread;
	struct pd_row row = row_keys_compute(c, info);

	row.time = c->plan.flags & PD_HIST_DETAIL ? s->time : info->time;
	row.event = event->index;
	row.mode = info->mode;
	row.samples = 1;

	aggregator_note_times(c, s->time, s->time);
	if (c->plan.flags & PD_HIST_BRANCHES) {
		add_branches(c, thread, s, &row);
		return;
	}
	row.frame = symbolizer_frame(
	    &c->symbolizer,
	    symbolizer_locate(&c->symbolizer, machine_space(c->machine, thread, row.mode), s->ip));
	c->chains.unwinder.deep =
	    deep_stack_of(thread->deep, info->start, info->start + info->length);

	const struct pd_runtime_stack *frames =
	    thread_frames_of(&thread->frames, info->start, info->start + info->length);

	if (c->symbolizer.details && s->ip && frames) {
		merge_stacks(&c->merger, &c->chains, frames, event, s, thread, &row);
	} else if (c->plan.flags & PD_HIST_STACKS) {
		row.stack = callchains_node(&c->chains, event, s, thread, row.mode);
		row.cut = c->chains.cut;
	}
	c->advice.has_deep_stacks |= c->chains.unwinder.deep != NULL;
	c->chains.unwinder.deep = NULL;
	row.nested = info->nesting.nested;
	row.recursive = info->nesting.recursive;
	for (size_t n = 0; n < info->nr_deltas; n++) {
		row.event = info->deltas[n].event->index;
		row.period = info->deltas[n].period;
		if (info->state == PD_RUNNING)
			add_timed_row(c, &(struct timed_row){ row, info->duration, row.time, 0 });
		else
			add_wait(c, info, &row);
	}
}

/* Apply --time.  A wait is clipped to the part that is within the ranges. */
static bool passes_time(struct aggregator *c, struct pd_sample *s, bool waited)
{
	struct range_filter *times = &c->opt->filter.times;
	struct pd_delta *delta = c->totals.deltas.items;

	if (!waited || c->totals.deltas.count != 1 || !delta->period || delta->period > s->time)
		return range_filter_passes(times, s->time);
	delta->period = range_filter_clip(times, s->time - delta->period, &s->time);
	return delta->period;
}

/*
 * Replace the period by the weight; false if the event has none.  In a PERF_SAMPLE_WEIGHT_STRUCT,
 * the latency is the low word.
 */
static bool weigh(struct aggregator *c, const struct pd_event *event, const struct pd_sample *s)
{
	uint64_t type = event->attr.sample_type;
	uint64_t weight = type & PERF_SAMPLE_WEIGHT ? s->weight : (uint32_t)s->weight;

	if (c->opt->weight) {
		const struct pd_raw_field *field =
		    fields_find(&c->weights, &c->in->meta, event, c->opt->weight);

		if (field->kind != PD_RAW_NUMBER)
			return false;
		weight = field_weight(field, &s->raw);
	} else if (!(type & PERF_SAMPLE_WEIGHT_TYPE)) {
		return false;
	}
	for (size_t n = 0; n < c->totals.deltas.count; n++)
		if (c->totals.deltas.items[n].event == event)
			c->totals.deltas.items[n].period = weight;
	return true;
}

void aggregator_add_sample(struct aggregator *c, const struct pd_span *span,
			   const unsigned char *sample)
{
	struct pd_record rec = pd_record_at(sample);
	uint16_t mode = rec.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	enum pd_timing timing = off_cpu_timing(&c->off_cpu, &c->in->meta, span->event);
	bool waited = timing == PD_TIMING_WAIT;
	struct pd_sample s;

	if (!pd_parse_sample(span->event, &rec, &s) ||
	    (waited && s.raw.count > 4 && !off_cpu_unpack(&c->off_cpu, &c->in->meta, &s, &mode))) {
		pd_reader_malformed(c->in, pd_chunk_offset(span->chunk, sample), &rec);
		return;
	}
	if (span->event == c->plan.wakeups) {
		if (c->plan.steps & STEP_WAKERS)
			wakers_note(&c->wakers, &c->chains, span->event, &s, c->opt->wakers);
		return;
	}

	bool is_sum = waited && time_is_synthetic(s.time);

	s.time = is_sum ? MAX(c->hist.end, c->intervals.now) : s.time;

	uint64_t length = waited && !is_sum ? MIN(s.time, s.period) : 0, start = s.time - length;
	uint64_t duration = duration_of(timing, s.period);
	struct pd_nesting nesting = { 0 };

	if (timing == PD_TIMING_CALL)
		nesting = pd_parse_nesting(&c->in->meta, &s.raw, s.period);
	s.period -= nesting.nested;
	pd_counter_totals_take(&c->totals, &c->in->meta, span->event, &s);
	if (c->plan.steps & STEP_TIME_FILTER && !passes_time(c, &s, waited))
		return;
	begin_intervals(c, start); /* first, so that --min-period does not move their bounds */
	if (c->plan.steps & STEP_MIN_PERIOD &&
	    (duration == NO_DURATION || duration < c->opt->filter.min_period)) {
		advance(c, s.time);
		return;
	}
	if (c->plan.steps & STEP_WEIGHTS && weigh(c, span->event, &s))
		nesting = (struct pd_nesting){ 0 };

	struct sample_info info = { .event = span->event,
				    .sample = &s,
				    .tgid = s.pid,
				    .cpu = s.cpu,
				    .mode = mode,
				    .state = waited ? off_cpu_state(rec.misc |
								    PERF_RECORD_MISC_SWITCH_OUT)
						    : PD_RUNNING,
				    .time = c->opt->series ? s.time : 0,
				    .start = start,
				    .length = length,
				    .duration = duration,
				    .nesting = nesting,
				    .needs_imputing = rec.misc & PD_MISC_BORROWS && !s.ip,
				    .was_runnable = rec.misc & PD_MISC_RUNNABLE,
				    .deltas = c->totals.deltas.items,
				    .nr_deltas = c->totals.deltas.count };

	info.thread = threads_get(&c->machine->threads, s.pid, s.tid);
	if (c->plan.flags & PD_HIST_STACKS && deferred_is_unfinished(&s.callchain))
		deferred_add(&c->deferred, &info, &rec);
	else
		add_sample(c, &info);
	advance(c, start + length);
}

bool aggregator_add_open_wait(struct aggregator *c, const struct pd_private *priv)
{
	const struct pd_event *event = c->plan.waits;
	struct pd_open_wait wait;
	const struct pd_sample *s = &wait.sample;

	if (!event || c->plan.flags & PD_HIST_BRANCHES)
		return true;
	if (!pd_parse_open_wait(*priv, &event->attr, &wait, &c->off_cpu.chain))
		return false;
	if (!s->period) {
		pending_close(&c->pending, s->tid, s->time);
		return true;
	}

	uint64_t start = s->time - s->period - wait.lost;

	begin_intervals(c, start);
	add_sample(c, &(struct sample_info){
			  .event = event,
			  .sample = s,
			  .tgid = s->pid,
			  .cpu = s->cpu,
			  .mode = wait.misc & PERF_RECORD_MISC_CPUMODE_MASK,
			  .state = off_cpu_state(wait.misc | PERF_RECORD_MISC_SWITCH_OUT),
			  .start = start,
			  .length = s->time - start,
			  .open = &wait,
			  .thread = threads_get(&c->machine->threads, s->pid, s->tid),
			  .deltas = &(struct pd_delta){ event, s->period },
			  .nr_deltas = 1 });
	return true;
}

void aggregator_add(struct aggregator *c, const struct pd_span *span)
{
	enum pd_timing timing = off_cpu_timing(&c->off_cpu, &c->in->meta, span->event);

	if (timing != PD_TIMING_WAIT && fast_path_takes(c, span->event, timing == PD_TIMING_CALL) &&
	    span->event != c->plan.wakeups) {
		fast_path_add(c, span, timing == PD_TIMING_CALL);
		return;
	}

	struct unwinder *unwinder = &c->chains.unwinder;
	bool ahead = c->plan.flags & PD_HIST_STACKS &&
		     !(c->plan.steps & (STEP_TIME_FILTER | STEP_MIN_PERIOD | STEP_NO_SHORTCUTS)) &&
		     span->event->attr.sample_type & PERF_SAMPLE_STACK_USER;

	for (const unsigned char *p = span->first.data, *walked = p; p < span->end;
	     p += pd_load16(p + 6)) {
		if (ahead && p == walked)
			walked = unwinder_look_ahead(unwinder, span, p, c->chains.max_depth);
		aggregator_add_sample(c, span, p);
	}
	unwinder_drop_ahead(unwinder);
}

bool aggregator_add_switch(struct aggregator *c, const struct pd_record *rec)
{
	const struct pd_event *event = pd_event_of(&c->in->meta, rec);
	struct pd_sample s;

	if (!pd_parse_trailer(event, rec, &s))
		return false;
	if (c->plan.steps & STEP_TIME_FILTER && !range_filter_passes(&c->opt->filter.times, s.time))
		return true;

	struct pd_row row = row_keys_compute(
	    c, &(struct sample_info){ .event = event,
				      .tgid = s.pid,
				      .cpu = s.cpu,
				      .state = off_cpu_state(rec->misc),
				      .thread = threads_get(&c->machine->threads, s.pid, s.tid) });

	row.time = s.time;
	row.event = EVENT_SWITCH;
	row.samples = 1;
	aggregator_add_row(c, &row);
	advance(c, s.time);
	return true;
}

bool aggregator_add_read(struct aggregator *c, const struct pd_record *rec)
{
	const struct pd_event *own = pd_event_of(&c->in->meta, rec);
	struct pd_cursor body = pd_body(rec);
	struct pd_thread_count count = { .tgid = (int32_t)pd_u32(&body) };
	struct pd_counts counts;

	count.pid = (int32_t)pd_u32(&body);
	if (!pd_parse_counts(&body, own->attr.read_format, &counts))
		return false;
	for (uint64_t n = 0; n < counts.values.count; n++) {
		const unsigned char *item = counts.values.data + n * counts.stride;
		const struct pd_event *event =
		    counts.id ? pd_meta_event_by_id(&c->in->meta, pd_load64(item + counts.id))
			      : own;

		count.event = (event ? event : own)->index;
		count.value = pd_load64(item);
		*PD_PUSH(c->hist.thread_counts) = count;
	}
	return true;
}

struct aggregator *aggregator_new(struct pd_reader *in, struct machine *machine,
				  struct options *opt, const struct plan *plan)
{
	struct aggregator *c = pd_alloc(1, sizeof(*c));
	bool inlines = plan->steps & STEP_INLINES;

	*c = (struct aggregator){
		.in = in,
		.machine = machine,
		.opt = opt,
		.plan = *plan,
		.intervals = { .length = opt->interval, .are_round = opt->rotate },
		.pending = { add_to_interval, c, .times = &opt->filter.times },
		.imputer = { .count = add_timed_row, .context = c },
		.deferred = { .machine = machine, .count = add_sample, .context = c }
	};
	if (plan->waits) /* a wait that is open for this long also passes --min-period */
		c->intervals.delay = PD_UNANNOUNCED_MAX + opt->filter.min_period;
	if (plan->flags & PD_HIST_LATENCY)
		c->hints = pd_alloc(HINTS, sizeof(*c->hints));
	begin_hist(c);
	symbolizer_init(&c->symbolizer, &c->hist, machine,
			keys_details(plan->counted.mask, plan->flags), inlines);
	resolver_init(&c->symbolizer.resolver, &opt->symbols, &in->meta, machine);
	c->symbolizer.resolver.locator.wants_code =
	    inlines || opt->detail || opt->keys.mask & (KEY(ADDR) | KEY(SRCLINE) | KEY(SRCFILE));
	c->symbolizer.resolver.locator.wants_lines = c->symbolizer.details & DETAIL_FILE;
	if (c->symbolizer.details & ~(unsigned)DETAIL_DSO)
		kernel_read_ahead(&c->symbolizer.resolver.kernel);
	callchains_init(&c->chains, &c->symbolizer,
			filter_stack_flag(&opt->filter) ? STACK_DEPTH_MAX : opt->max_stack);
	return c;
}

void aggregator_finish(struct aggregator *c, bool has_news)
{
	end_intervals(c, c->intervals.now);
	deferred_finish(&c->deferred);
	imputer_flush(&c->imputer, UINT64_MAX);
	pending_count(&c->pending, c->intervals.now + 1);
	fast_path_flush(c);
	finish_names(c);
	advice_give(&c->advice);
	pd_note("%" PRIu64 " samples took the fast path, and %" PRIu64 " the quick unwinder",
		c->fast_samples, c->chains.unwinder.quick_walks);
	callchains_finish(&c->chains);
	stack_merger_free(&c->merger);
	symbolizer_free(&c->symbolizer); /* first, so that its memory can serve the output */
	events_describe(&c->hist, &c->in->meta, c->opt->weight);
	if (c->intervals.start)
		c->hist.start = c->intervals.start;
	c->hist.end += c->intervals.start && c->hist.end == c->hist.start;
	c->hist.epoch = intervals_epoch(&c->intervals);
	if (c->opt->series) {
		if (c->hist.rows.count || !c->delivered || has_news)
			c->deliver(c->context, &c->hist, false);
		pd_hist_free(&c->hist);
	} else {
		c->deliver(c->context, &c->hist, true);
	}
	pd_counter_totals_free(&c->totals);
	off_cpu_free(&c->off_cpu);
	imputer_clear(&c->imputer);
	pending_free(&c->pending);
	wakers_clear(&c->wakers);
	tracepoint_printer_free(c->printer);
	for (size_t n = 0; n < PD_COUNT(c->key_fields); n++)
		free(c->key_fields[n].by_event.items);
	free(c->weights.by_event.items);
	free(c->hints);
	free(c);
}
