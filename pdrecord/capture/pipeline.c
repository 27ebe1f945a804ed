#include "pdrecord/capture/pipeline.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "pdrecord/describe/describe.h"
#include "pdrecord/remote_reader/remote_reader.h"
#include "pdrecord/step/merge.h"

static const struct step *const all_steps[] = {
	&switch_rate_step,   &thinning_step,	 &task_filter_step,	&duplicates_step,
	&filter_step,	     &system_calls_step, &entry_callchain_step, &processes_step,
	&readings_step,	     &wakers_step,	 &waits_step,		&privileged_exec_step,
	&runtime_flags_step, &cmdlines_step,	 &thread_counts_step,	&accounting_step,
};

/*
 * Readers hold two rounds, so a record may be written that much after its time.  A wakeup is held
 * for up to PD_LONG_WAIT, which is safe as long as rounds are longer.
 */
enum {
	ROUND = 50 * PD_MILLISECOND,
	ROUND_BYTES = 4 << 20,		  /* beyond which one may be shorter, without --wakers */
	HEARTBEAT = 250 * PD_MILLISECOND, /* how often the stream says what time it is */
};

struct pipeline {
	struct capture capture;
	struct open_step {
		const struct step *step;
		void *state;
	} steps[PD_COUNT(all_steps)], *end;
	bool steps_take_samples;
	struct merge *merge;

	bool is_on;			 /* the first event is, as far as the steps know */
	uint64_t round_ended, heartbeat; /* by pd_clock_now() */
	struct pd_loss_counters told;
	uint64_t overflowed, throttles;
	uint64_t unexplained; /* lost by the kernel, though no ring was full */
};

static void write_other(struct pipeline *p, struct item *item)
{
	if (item->rec.type == PERF_RECORD_LOST) {
		p->overflowed += pd_lost_count(&item->rec);
		item->rec.misc |= item->event->has_own_ring ? PD_MISC_ONLY_SAMPLES : 0;
	}
	p->throttles += item->rec.type == PERF_RECORD_THROTTLE;
	batch_add_other(&p->capture.batch, &item->rec);
}

static void take(void *pipeline, struct item *item)
{
	struct pipeline *p = pipeline;
	struct capture *c = &p->capture;
	const struct pd_sample *fields = &item->fields;
	bool is_sample = item->rec.type == PERF_RECORD_SAMPLE;

	if (!is_sample || p->steps_take_samples) {
		/* The names of wakers are needed, whoever they are. */
		bool adds = !item->buffer || !item->event->on_whole_cpus || c->opt->wakers;

		item->task = tasks_follow(&c->tasks, &item->rec, fields->pid, fields->tid,
					  fields->time, adds);
		for (const struct open_step *s = p->steps; s < p->end; s++) {
			bool (*take_it)(struct capture *, void *, struct item *) =
			    is_sample ? s->step->take_sample : s->step->take_other;

			if (take_it && !take_it(c, s->state, item))
				return;
		}
	}
	if (is_sample)
		batch_add_sample(&c->batch, item->layout, &item->rec, fields);
	else if (!item->event->is_hidden)
		write_other(p, item);
}

static void forget(void *pipeline, struct task *task)
{
	struct pipeline *p = pipeline;

	for (const struct open_step *s = p->steps; s < p->end; s++)
		if (s->step->forget)
			s->step->forget(&p->capture, s->state, task);
}

struct pipeline *pipeline_new(struct capture borrowed, struct queue *queue)
{
	struct pipeline *p = pd_alloc(1, sizeof(*p));
	struct capture *c = &p->capture;

	*c = borrowed;
	c->batch = batch_new(c->events, queue, c->opt->queue_bytes);
	header_declare(&c->meta, c->events);
	tasks_init(&c->tasks, forget, p);
	if (c->opt->runtimes || (call_graph_is_whole(&c->opt->call_graph) && !c->opt->stat))
		c->reader = remote_reader_new(c->opt, c->events, &c->meta, c->buffers);
	p->end = p->steps;
	for (size_t n = 0; n < PD_COUNT(all_steps); n++) {
		void *state = all_steps[n]->open(c);

		if (state)
			*p->end++ = (struct open_step){ all_steps[n], state };
		p->steps_take_samples |= state && all_steps[n]->take_sample;
	}
	p->merge = merge_new(c, p->steps_take_samples, take, p);
	return p;
}

/* These records stand for the kernel's, and go the same way.  Each begins with a pid. */
static void describe(struct pipeline *p, const struct target *target)
{
	struct capture *c = &p->capture;
	struct pd_buffer records = { 0 };
	struct item item = { .event = c->events->items, .layout = c->meta.events.items[0] };

	tasks_put(&records, target, c->events);
	for (size_t at = 0; at < records.size; at += item.rec.size) {
		item.rec = pd_record_at(records.data + at);
		item.fields.pid = item.fields.tid = (int32_t)pd_load32(pd_body(&item.rec).pos);
		take(p, &item);
	}
	free(records.data);
}

void pipeline_describe(struct pipeline *p)
{
	struct capture *c = &p->capture;

	if (c->events->items->on_whole_cpus)
		free(target_rescan(c->target).items);
	c->batch.room_for_samples = c->batch.room_for_others = SIZE_MAX;
	describe(p, c->target);
	batch_push(&c->batch);
}

static void put_heartbeat(struct pipeline *p)
{
	struct capture *c = &p->capture;
	struct pd_loss_counters news = { 0 };
	bool has_news = false;

	for (size_t n = 0; n < PD_LOSSES; n++) {
		news.amounts[n] = c->losses.amounts[n] - p->told.amounts[n];
		has_news |= news.amounts[n] != 0;
	}
	if (has_news)
		pd_put_loss_counters(&c->batch.records, c->time, &news);
	p->told = c->losses;
	sample_clock_put(c->clock, &c->batch.records);
	p->heartbeat = pd_clock_now() + HEARTBEAT;
}

/* AUX data that finds no room stays in its ring, where the kernel accounts for what is lost. */
static void put_aux_data(struct capture *c)
{
	for (size_t i = 0; i < c->buffers->count; i++) {
		const struct cpu_buffer *buffer = &c->buffers->items[i];

		if (buffer->ring.aux && (c->is_last_pass || batch_has_room(&c->batch)))
			ring_read_aux(&buffer->ring, (uint32_t)i, buffer->owner->cpu,
				      batch_any_records(&c->batch));
	}
}

/* An empty round matters too, as it lets a live view go on; but not to a reader that is behind. */
static void end_round_if_due(struct pipeline *p)
{
	struct batch *batch = &p->capture.batch;
	uint64_t now = pd_clock_now();

	if (now < p->round_ended + ROUND && !p->capture.is_last_pass &&
	    (batch->records.size < ROUND_BYTES || p->capture.opt->wakers))
		return;
	p->round_ended = now;
	if (!batch->records.size && batch->room_for_samples != SIZE_MAX)
		return;

	struct pd_buffer *records = batch_any_records(batch);

	pd_record_end(records, pd_record_begin(records, PD_RECORD_FINISHED_ROUND, 0));
	batch_push(batch);
}

/* Unless `is_patient`, the samples whose readings are not finished go without. */
static uint64_t run_pass(struct pipeline *p, bool is_patient)
{
	struct capture *c = &p->capture;
	uint64_t now = sample_clock_read(c->clock), due = PD_NEVER;
	uint64_t horizon = c->reader ? remote_reader_collect(c->reader, now) : now;

	c->time = is_patient ? horizon : now;
	batch_begin(&c->batch);
	merge_pass(p->merge);
	if (c->undescribed.count)
		describe(p, &(struct target){ TARGET_PROCESSES, .processes = c->undescribed });
	c->undescribed.count = 0;
	for (const struct open_step *s = p->steps; s < p->end; s++) {
		uint64_t next = s->step->end_pass ? s->step->end_pass(c, s->state) : PD_NEVER;

		due = MIN(due, next);
	}
	tasks_expire(&c->tasks, c->time);
	if (c->opt->stat)
		return due;
	batch_tell_drops(&c->batch, c->is_last_pass);
	if (c->is_last_pass || (c->batch.room_for_others && pd_clock_now() >= p->heartbeat))
		put_heartbeat(p);
	put_aux_data(c);
	end_round_if_due(p);
	return MIN(due, p->round_ended + (c->reader ? ROUND : 2 * ROUND));
}

uint64_t pipeline_pass(struct pipeline *p)
{
	return run_pass(p, true);
}

void pipeline_flush(struct pipeline *p)
{
	run_pass(p, false);
	batch_push(&p->capture.batch);
}

/* A call that is open as its tracepoint is switched off may end unseen. */
static void put_pause(struct capture *c)
{
	struct pd_private pause = { .kind = PD_PRIVATE_PAUSE, .time = sample_clock_read(c->clock) };

	for (const struct event *e = c->events->items; e < c->events->items + c->events->count;
	     e++) {
		if (e->tracepoint && e->is_disabled && !c->opt->stat) {
			pd_private_end(&c->batch.records,
				       pd_private_begin(&c->batch.records, &pause));
			return;
		}
	}
}

void pipeline_note_enabling(struct pipeline *p)
{
	struct capture *c = &p->capture;
	bool is_on = !c->events->items->is_disabled;

	if (p->is_on)
		run_pass(p, false);
	put_pause(c);
	for (const struct open_step *s = p->steps; is_on != p->is_on && s < p->end; s++)
		if (s->step->toggle)
			s->step->toggle(c, s->state, is_on);
	p->is_on = is_on;
}

void pipeline_end_segment(struct pipeline *p)
{
	batch_push(&p->capture.batch);
	p->capture.segment++;
}

bool pipeline_has_no_tasks(const struct pipeline *p)
{
	return p->capture.has_no_tasks;
}

/* The kernel's own count also has losses for which no ring is to blame. */
static void tell_last_losses(struct pipeline *p)
{
	struct capture *c = &p->capture;
	uint64_t lost = 0;

	for (size_t i = 0; i < c->buffers->count; i++)
		if (event_losses_matter(c->buffers->items[i].owner->event))
			lost += buffer_count_lost(&c->buffers->items[i], c->set);
	if (lost > p->overflowed) {
		size_t start = pd_record_begin(&c->batch.records, PERF_RECORD_LOST_SAMPLES, 0);

		p->unexplained = lost - p->overflowed;
		pd_put64(&c->batch.records, p->unexplained);
		synthesized_record_end(&c->batch.records, start, c->events->items);
	}
}

static void report(const struct pipeline *p)
{
	const struct capture *c = &p->capture;
	const struct batch *batch = &c->batch;
	bool has_dumps = false;

	for (size_t i = 0; i < c->events->count; i++)
		has_dumps |= c->events->items[i].attr.sample_stack_user > 0;
	if (p->overflowed)
		pd_warn("lost %s%" PRIu64 " records and kept %" PRIu64
			" samples, as the buffers filled up; raise -m, %sor sample less often",
			event_counts_losses(c->events->items) ? "" : "at least ", p->overflowed,
			batch->kept, has_dumps ? "take smaller dumps, as with dwarf,8K, " : "");
	if (p->unexplained)
		pd_warn("the kernel lost %" PRIu64 " samples and kept %" PRIu64
			", though no buffer was full; sample less often",
			p->unexplained, batch->kept);
	if (p->throttles)
		pd_warn("the kernel throttled sampling %" PRIu64
			" time%s, so busy moments have too few "
			"samples; sample less often, or raise kernel.perf_event_max_sample_rate",
			p->throttles, p->throttles == 1 ? "" : "s");
	if (batch->dropped_others)
		pd_warn("dropped %" PRIu64
			" records of mappings, tasks and the like, as the reader fell far "
			"behind, so names may be missing or wrong; raise --buffer, or save the "
			"stream first",
			batch->dropped_others);
	if (batch->dropped)
		pd_warn("dropped %" PRIu64 " samples and kept %" PRIu64
			", as the reader fell behind; raise --buffer, or save the stream first",
			batch->dropped, batch->kept);
	if (!batch->dropped && !p->overflowed) /* which would explain them */
		pd_losses_warn(NULL, &c->losses);

	uint64_t filtered = c->filtered;

	for (size_t i = 0; i < c->set->prefilters.count; i++)
		filtered += prefilter_rejected(&c->set->prefilters.items[i]);
	if (filtered && !batch->kept)
		pd_warn("--filter kept none of %" PRIu64 " samples", filtered);
	pd_note("%" PRIu64 " samples, and %" PRIu64 " filtered out", batch->kept, filtered);
}

void pipeline_finish(struct pipeline *p)
{
	struct capture *c = &p->capture;

	c->is_last_pass = true;
	run_pass(p, false);
	if (!c->opt->stat)
		tell_last_losses(p);
	tasks_free(&c->tasks);
	for (const struct open_step *s = p->steps; s < p->end; s++)
		s->step->close ? s->step->close(c, s->state) : free(s->state);
	batch_push(&c->batch);
	if (!c->opt->stat)
		report(p);
	if (c->reader)
		remote_reader_free(c->reader);
	merge_free(p->merge);
	pd_meta_free(&c->meta);
	batch_free(&c->batch);
	free(c->undescribed.items);
	free(p);
}
