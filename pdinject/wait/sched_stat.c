/*
 * Records are taken in time order, and each thread's latest sched_switch sample is kept back.  When
 * a sched_stat_* sample says how long that thread waited, the kept sample goes out in its place,
 * with the wait's time and period.  A thread's exit discards what was kept.
 */
#include "pdinject/wait/sched_stat.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/record/event_name.h"
#include "common/record/field.h"
#include "pdinject/duration/ordered.h"
#include "pdinject/wait/off_cpu.h"
#include "pdinject/wait/switches.h"

enum role { ROLE_UNKNOWN, ROLE_NONE, ROLE_SWITCH, ROLE_EXIT, ROLE_WAIT };

struct part {
	enum role role;
	struct pd_raw_field pid; /* of a wait */
};

struct sleeper {
	const struct pd_event *event;
	struct pd_buffer last_switch;
};

struct sleeps {
	struct pd_reader *in;
	const struct sink *next;
	struct switches *records;    /* the other source of waits */
	PD_ARRAY(struct part) parts; /* by event */
	struct pd_map sleepers;	     /* by tid */
	uint64_t switches, waits, charged;
};

static struct part classify(const struct pd_meta *meta, const struct pd_event *event)
{
	static const char waits[] = "sched:sched_stat_";
	char *name = pd_event_name(meta, event);
	struct part part = { ROLE_NONE, pd_event_field(meta, event, "pid") };

	if (pd_event_is_named(name, "sched:sched_switch"))
		part.role = ROLE_SWITCH;
	else if (pd_event_is_named(name, "sched:sched_process_exit"))
		part.role = ROLE_EXIT;
	else if (strncmp(name, waits, sizeof(waits) - 1) == 0 &&
		 !pd_event_is_named(name, "sched:sched_stat_runtime"))
		part.role = ROLE_WAIT;
	if (part.role == ROLE_WAIT && !part.pid.kind)
		pd_fail("-s: the recording has no format for %s, so it does not say who slept",
			name);
	if (part.role != ROLE_NONE && (!event->layout.tid || !event->layout.time ||
				       (part.role != ROLE_EXIT && !event->layout.period)))
		pd_fail("-s: the samples of %s lack their thread, time or period; record again "
			"without -c",
			name);
	free(name);
	return part;
}

static const struct part *part_of(struct sleeps *s, const struct pd_event *event)
{
	while (s->parts.count <= event->index)
		*PD_PUSH(s->parts) = (struct part){ .role = ROLE_UNKNOWN };
	if (s->parts.items[event->index].role == ROLE_UNKNOWN)
		s->parts.items[event->index] = classify(&s->in->meta, event);
	return &s->parts.items[event->index];
}

static void sleeper_free(void *sleeper)
{
	if (sleeper)
		free(((struct sleeper *)sleeper)->last_switch.data);
	free(sleeper);
}

/* The sample is taken in the waker; its raw data names the sleeper, and its period is the delay. */
static void charge(struct sleeps *s, int32_t tid, const struct pd_sample *wait,
		   const struct pd_chunk *chunk)
{
	const struct sleeper *sleeper = pd_map_get(&s->sleepers, (uint32_t)tid);

	s->waits++;
	if (!sleeper)
		return;

	unsigned char *copy = sleeper->last_switch.data;

	memcpy(copy + sleeper->event->layout.time, &wait->time, sizeof(wait->time));
	memcpy(copy + sleeper->event->layout.period, &wait->period, sizeof(wait->period));

	struct pd_record rec = pd_record_at(copy);

	sink_push(s->next, &rec, chunk);
	s->charged++;
}

static void take_sample(struct sleeps *s, const struct ordered *next)
{
	const struct pd_record *rec = &next->rec;
	const struct part *part = part_of(s, next->event);
	struct pd_sample sample;
	uint64_t tid = 0;

	if (part->role == ROLE_NONE) {
		sink_push(s->next, rec, next->chunk);
	} else if (!pd_parse_sample(next->event, rec, &sample) ||
		   (part->role == ROLE_WAIT && !pd_field_number(&part->pid, &sample.raw, &tid))) {
		pd_reader_malformed(s->in, pd_chunk_offset(next->chunk, rec->data), rec);
	} else if (part->role == ROLE_WAIT) {
		charge(s, (int32_t)tid, &sample, next->chunk);
	} else if (part->role == ROLE_SWITCH) {
		struct sleeper *sleeper = pd_alloc(1, sizeof(*sleeper));

		sleeper->event = next->event;
		pd_put(&sleeper->last_switch, rec->data, rec->size);
		sleeper_free(pd_map_set(&s->sleepers, (uint32_t)sample.tid, sleeper));
		s->switches++;
	} else {
		sleeper_free(pd_map_set(&s->sleepers, (uint32_t)sample.tid, NULL));
	}
}

static void take(void *sleeps, const struct ordered *next)
{
	const struct pd_record *rec = &next->rec;
	struct sleeps *s = sleeps;
	bool used = switches_take(s->records, next);

	if (!next->event)
		sink_push(s->next, rec, next->chunk);
	else if (!used ||
		 (next->event->attr.type == PERF_TYPE_TRACEPOINT && next->event->layout.period))
		take_sample(s, next); /* a sched_switch sample may serve both */
}

void waits_charge(struct pd_reader *in, struct loss_lookahead *ahead, const struct sink *next)
{
	struct add_ids ids = { .in = in, .next = next };
	const struct sink with_ids = { add_ids_push, &ids };
	struct sleeps s = { .in = in, .next = &with_ids, .records = switches_new(&ids, ahead) };

	ordered_read(in, ahead, take, &s);

	bool has_records = switches_finish(s.records);

	if (!has_records && (!s.switches || !s.waits))
		pd_warn("-s: %s has no switch records and no %s samples, so no wait is charged; "
			"record with --off-cpu, or set "
			"kernel.sched_schedstats to 1, and "
			"record with -a -g -e sched:sched_switch,sched:sched_stat_sleep",
			in->name, s.switches ? "sched:sched_stat_*" : "sched:sched_switch");
	if (s.waits)
		pd_note("charged %" PRIu64 " of %" PRIu64
			" waits; the others began before the recording",
			s.charged, s.waits);
	pd_map_free(&s.sleepers, sleeper_free);
	free(s.parts.items);
	free(ids.record.data);
}
