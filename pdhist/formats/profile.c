#include "pdhist/formats/profile.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/record/event_name.h"

enum { SERIES_ROWS_MAX = 1 << 16 }; /* that are held under --samples */

static const char *flag_for_recordings(const struct options *opt)
{
	return options_recording_flag(opt)  ? options_recording_flag(opt)
	       : opt->latency == CHOICE_YES ? "--latency"
	       : opt->rotate		    ? "--rotate"
	       : opt->filter.times.relative || opt->filter.times.has_dates
		   ? "--time with a percentage or a date"
		   : NULL;
}

void profile_init(struct profile *p, struct pd_reader *in, struct report *report)
{
	const struct options *opt = report->opt;
	const struct keys usual = options_usual_keys(opt);

	if (flag_for_recordings(opt))
		pd_fail("%s: %s needs a recording, and this is another tool's profile", in->name,
			flag_for_recordings(opt));
	*p = (struct profile){ .in = in, .report = report };
	p->wanted = options_shown_keys(opt, report->keys.count ? &report->keys : &usual).mask |
		    filter_keys(&opt->filter) | (opt->detail ? KEYS_THREAD : 0);
	p->wanted &= ~(KEYS_BRANCH | KEY(PARENT) | KEY(HOST));
	p->details = keys_details(p->wanted, PD_HIST_STACKS);
	pd_hist_init(&p->hist);
	p->hist.flags = opt->series | (opt->detail ? PD_HIST_DETAIL : 0);
	for (uint32_t keys = p->wanted; keys; keys &= keys - 1)
		p->hist.keys[p->hist.nr_keys++] = (enum pd_key)__builtin_ctz(keys);
}

uint32_t profile_event(struct profile *p, const char *name, const char *unit)
{
	struct pd_hist *h = &p->hist;
	struct pd_hist_event event = { .name = pd_hist_string(h, name) };

	for (uint32_t n = 0; n < h->events.count; n++)
		if (h->events.items[n].name == event.name)
			return n;
	if (h->events.count == PD_EVENTS_MAX)
		return PD_EVENTS_MAX;
	if (!unit || strcmp(unit, "nanoseconds") == 0)
		event.timing =
		    pd_event_is_named(name, "cpu-clock") || pd_event_is_named(name, "task-clock")
			? PD_TIMING_CLOCK
			: pd_timing_of_name(name);
	event.unit = pd_hist_string(h, event.timing ? "nanoseconds" : unit ? unit : "");
	*PD_PUSH(h->events) = event;
	return (uint32_t)h->events.count - 1;
}

static uint32_t string_of(struct profile *p, const char *text)
{
	return text ? pd_hist_string(&p->hist, text) : 0;
}

uint32_t profile_object(struct profile *p, const char *path, const char *build_id)
{
	const char *name = basename(path);
	struct pd_object object = { string_of(p, *name ? name : path), string_of(p, path),
				    string_of(p, build_id), PD_OBJECT_USER };

	if (strncmp(path, "[kernel.", 8) == 0 || strstr(name, ".ko"))
		object.kind = PD_OBJECT_KERNEL;
	else if (strncmp(path, "/tmp/perf-", 10) == 0 || strncmp(name, "jitted-", 7) == 0)
		object.kind = PD_OBJECT_JIT;
	p->keys |= KEY(DSO);
	return *path ? pd_hist_object(&p->hist, &object) : 0;
}

static uint32_t frame_of(struct profile *p, const struct named_frame *named, unsigned details,
			 uint32_t flags)
{
	struct pd_frame frame = { .object = named->object,
				  .symbol = string_of(p, named->symbol),
				  .variant = string_of(p, named->variant),
				  .flags = flags };

	if (details & DETAIL_ADDR) {
		frame.addr = named->addr;
		frame.symbol_offset = named->symbol_offset;
	}
	frame.file = details & DETAIL_FILE ? string_of(p, named->file) : 0;
	frame.line = details & DETAIL_LINE ? named->line : 0;
	if (details == DETAIL_ALL && p->hist.flags & PD_HIST_DETAIL) {
		frame.site_file = frame.file;
		frame.site_line = frame.line;
	}
	p->keys |= KEY(SYMBOL) | (named->addr ? KEY(ADDR) : 0) | (named->file ? KEY(SRCFILE) : 0) |
		   (named->line ? KEY(SRCLINE) : 0);
	return pd_hist_frame(&p->hist, &frame);
}

uint32_t profile_call(struct profile *p, uint32_t caller, const struct named_frame *frame)
{
	p->hist.flags |= PD_HIST_STACKS;
	if (frame->is_inlined && p->report->opt->inlines == CHOICE_NO)
		return caller;
	p->has_wakers |= frame->symbol && pd_name_is_waker(frame->symbol);
	return pd_hist_node(
	    &p->hist, caller,
	    frame_of(p, frame, p->details, frame->is_inlined ? PD_FRAME_INLINED : 0));
}

/* Our output under --wakers goes on past the function that waited.  0 if this stack does not. */
static uint32_t waiting_frame(const struct pd_hist *h, uint32_t stack)
{
	bool is_past_waker = false;

	for (uint32_t n = stack; n; n = h->nodes.items[n].caller) {
		const struct pd_frame *frame = &h->frames.items[h->nodes.items[n].frame];

		if (is_past_waker && !(frame->flags & PD_FRAME_INLINED))
			return h->nodes.items[n].frame;
		is_past_waker |= pd_frame_is_waker(h, frame);
	}
	return 0;
}

/* With no --sort, the usual keys are shown as far as any input has them. */
static void choose_keys(struct profile *p)
{
	struct report *report = p->report;
	const struct options *opt = report->opt;
	struct keys usual = options_usual_keys(opt);
	uint32_t asked = (opt->keys.mask | filter_keys(&opt->filter)) & p->wanted;
	uint32_t lacking = (asked | (opt->series || opt->filter.times.flag ? KEY(TIME) : 0)) &
			   ~(p->keys | KEY(STATE));

	if (lacking && p->has_samples)
		pd_fail("%s: this profile has no key %s, which the options need", p->in->name,
			pd_keys[__builtin_ctz(lacking)].name);
	if (!report->keys.count) {
		report->keys = options_shown_keys(opt, &usual);
		report->unseen_keys = opt->keys.count ? 0 : usual.mask & ~KEY(SYMBOL);
	}
	report->unseen_keys &= ~p->keys;
}

static void deliver(struct profile *p)
{
	struct pd_hist *h = &p->hist;

	choose_keys(p);
	if (h->flags & PD_HIST_DETAIL && !(p->keys & KEY(TIME)))
		h->start = h->end = h->epoch = 0; /* which would make a timeline of one slice */
	report_add(p->report, p->in, h);
	pd_hist_drop_rows(h);
	p->slices = (struct time_slices){ 0 };
	h->losses = (struct pd_loss_counters){ 0 };
	for (size_t n = 0; n < h->events.count; n++)
		h->events.items[n].all = h->events.items[n].kept = (struct pd_total){ 0 };
}

/* Apply --time and --interval.  False if the sample is left out. */
static bool place_in_time(struct profile *p, uint64_t time)
{
	struct options *opt = p->report->opt;
	struct pd_hist *h = &p->hist;

	if (!(p->keys & KEY(TIME)))
		opt->filter.times.start = time;
	p->keys |= KEY(TIME);
	if (!range_filter_passes(&opt->filter.times, time))
		return false;
	if (!opt->interval) {
		h->start = h->start ? MIN(h->start, time) : time;
		h->end = MAX(h->end, time);
	} else if (time >= h->end) {
		if (h->start)
			deliver(p);
		h->start = h->start ? time - (time - h->start) % opt->interval : time;
		h->end = h->start + MIN(opt->interval, UINT64_MAX - h->start);
	}
	return true;
}

void profile_add(struct profile *p, struct pd_row row, const struct named_frame *leaf)
{
	struct pd_hist *h = &p->hist;
	bool has_detail = h->flags & PD_HIST_DETAIL;
	uint32_t waiting = p->has_wakers ? waiting_frame(h, row.stack) : 0;

	p->has_samples = true;
	row.frame = waiting ? waiting : frame_of(p, leaf, has_detail ? DETAIL_ALL : p->details, 0);
	if (row.time && !place_in_time(p, row.time))
		return;

	struct pd_hist_event *event =
	    row.event < PD_EVENTS_MAX ? &h->events.items[row.event] : NULL;

	if (!event || row.period >= UINT64_MAX - event->all.period) {
		pd_reader_damage(p->in, PD_NO_OFFSET, "left out a sample, as %s",
				 event ? "the total would not fit in 64 bits"
				       : "there may be at most 16,384 events");
		return;
	}
	event->kept.samples = event->all.samples += row.samples;
	event->kept.period = event->all.period += row.period;
	event->flags |= (row.samples ? 0U : PD_EVENT_UNCOUNTED) |
			(leaf->is_inlined && !waiting ? PD_EVENT_INLINED_ROWS : 0U);
	row.mode = h->objects.items[h->frames.items[row.frame].object].kind == PD_OBJECT_KERNEL
		       ? PERF_RECORD_MISC_KERNEL
		       : PERF_RECORD_MISC_USER;
	for (enum pd_key key = 0; key < PD_KEYS; key++)
		if (pd_keys[key].type <= PD_TYPE_NUMBER && !(p->wanted & 1U << key))
			PD_ROW_VALUE(&row, key) = 0;
	if (h->flags & PD_HIST_SAMPLES) {
		*PD_PUSH(h->rows) = row;
		if (h->rows.count == SERIES_ROWS_MAX)
			deliver(p);
	} else if (has_detail) {
		time_slices_add(&p->slices, h, row, row.time);
	} else {
		row.time = h->flags & PD_HIST_INTERVAL ? h->start : 0;
		pd_hist_row(h, &row);
	}
}

void profile_finish(struct profile *p)
{
	if (!p->has_samples && !p->in->damaged)
		pd_warn("%s: no samples", p->in->name);
	pd_losses_warn(p->in->name, &p->hist.losses);
	deliver(p);
	pd_hist_free(&p->hist);
}
