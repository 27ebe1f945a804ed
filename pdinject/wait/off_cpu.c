#include "pdinject/wait/off_cpu.h"

#include <stdlib.h>

#include "common/record/encode.h"
#include "common/record/event_name.h"
#include "common/record/open_wait.h"
#include "common/record/timing.h"
#include "pdinject/duration/new_event.h"

static bool has_name(const struct pd_meta *meta, const struct pd_event *event, const char *wanted)
{
	char *name = pd_event_name(meta, event);
	bool same = pd_event_is_named(name, wanted);

	free(name);
	return same;
}

bool off_cpu_is_wanted(const struct pd_meta *meta)
{
	bool switches = false;

	for (size_t n = 0; n < meta->events.count; n++) {
		const struct pd_event *event = meta->events.items[n];

		if (pd_event_timing(meta, event) == PD_TIMING_WAIT)
			return false;
		switches |= event->attr.context_switch && event->layout.trailer_tid &&
			    event->layout.trailer_time;
	}
	return switches;
}

/* The last that will do, as pdrecord --off-cpu puts its own after the user's. */
static const struct pd_event *find_source(const struct pd_meta *meta)
{
	for (size_t n = meta->events.count; n--;) {
		const struct pd_event *event = meta->events.items[n];
		const struct perf_event_attr *attr = &event->attr;

		if (event->layout.tid && event->layout.time &&
		    !(attr->sample_type & PERF_SAMPLE_READ) && /* which has others' counts */
		    ((attr->type == PERF_TYPE_SOFTWARE &&
		      attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES) ||
		     has_name(meta, event, "sched:sched_switch")))
			return event;
	}
	return NULL;
}

struct off_cpu off_cpu_declare(const struct pd_reader *in, uint64_t added, const struct sink *next)
{
	const struct pd_meta *meta = &in->meta;
	struct off_cpu event = { .source = find_source(meta),
				 .blocked = pd_meta_event_by_id(meta, PD_BLOCKED_ID) };

	event.attr = new_event_attr(&(event.source ? event.source : meta->events.items[0])->attr);
	event.attr.sample_type |= added;
	if (event.source)
		new_event_add_stacks(&event.attr, &event.source->attr);
	if (event.blocked)
		new_event_add_stacks(&event.attr, &event.blocked->attr);
	event.id = new_event_declare(&event.record, meta, &event.attr, PD_OFF_CPU_EVENT);
	sink_push_all(next, &event.record, in->chunk);
	return event;
}

/* Take the stack from a sample, and give its processor mode. */
static uint16_t locate(const struct off_cpu *event, const struct wait_stack *stack,
		       struct pd_sample *s, uint64_t room[64])
{
	struct pd_record rec = pd_record_at(stack->sample.data);
	uint16_t mode = rec.misc & PERF_RECORD_MISC_CPUMODE_MASK;

	pd_parse_sample(stack->event, &rec, s);
	/* Every thread leaves in the scheduler, so a chain that begins above it says more. */
	if (s->callchain.count >= 2 && pd_word(&s->callchain, 0) == (uint64_t)PERF_CONTEXT_USER) {
		s->ip = pd_word(&s->callchain, 1);
		mode = PERF_RECORD_MISC_USER;
	}
	new_event_fit(&event->attr, &stack->event->attr, s, room);
	return mode;
}

struct pd_record off_cpu_sample(struct off_cpu *event, const struct wait *wait,
				const struct wait_stack *stack)
{
	struct pd_sample s = { 0 };
	uint64_t registers[64];
	uint16_t misc = stack ? locate(event, stack, &s, registers) : PERF_RECORD_MISC_USER;

	s.id = s.stream_id = event->id;
	s.pid = wait->pid;
	s.tid = wait->tid;
	s.cpu = wait->cpu;
	s.time = wait->end;
	s.period = wait->end - wait->start;
	s.addr = event->record.size = 0;
	misc |= wait->preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0;
	misc |= wait->was_runnable ? PD_MISC_RUNNABLE : 0;
	/* Only a recorder that reads blocked threads chooses stacks by length alone. */
	if (!stack && event->blocked && wait->whole)
		misc |= PD_MISC_BORROWS;
	return pd_put_sample(&event->record, &event->attr, misc, &s);
}

/* It is made from the sample, so that it has just the fields that the event has. */
struct pd_record off_cpu_announcement(struct off_cpu *event, const struct wait *wait,
				      const struct wait_stack *stack, uint64_t certain,
				      uint64_t lost)
{
	struct pd_record rec = off_cpu_sample(event, wait, stack);
	struct pd_open_wait open = { .misc = rec.misc, .certain = certain, .lost = lost };

	pd_parse_sample(
	    &(struct pd_event){ .attr = event->attr, .layout = pd_layout_of(&event->attr) }, &rec,
	    &open.sample);
	event->priv.size = 0;
	return pd_put_open_wait(&event->priv, &open);
}
