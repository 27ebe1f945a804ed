#include "pdrecord/remote_reader/remote_reader.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/message.h"
#include "pdrecord/remote_reader/cpu_reader.h"
#include "pdrecord/system/scheduler.h"

enum {
	WAKING_TIME =
	    250 * PD_MICROSECOND, /* from a sample until its reader says that it is busy */
	READING_TIMEOUT = 5 * PD_MILLISECOND,
};

struct retired {
	struct found_runtime *found;
	uint64_t time;
};

struct remote_reader {
	struct reader_context context;
	struct per_cpu {
		struct cpu_reader reader;
		struct reading *collected, *last; /* a list, the earliest first */
	} * cpus;
	size_t count;
	bool is_started;
	uint64_t horizon;
	PD_ARRAY(struct retired) retired;
};

struct remote_reader *remote_reader_new(const struct options *opt, const struct event_list *events,
					const struct pd_meta *meta, const struct buffers *buffers)
{
	struct remote_reader *r = pd_alloc(1, sizeof(*r));

	r->context = (struct reader_context){ opt, meta, .stop = eventfd(0, EFD_CLOEXEC),
					      .reads_anyone = !events->items->on_whole_cpus,
					      .processes = pd_alloc(
						  PIDS_MAX, sizeof(*r->context.processes)) };
	if (r->context.stop < 0)
		pd_fail_errno("cannot make an eventfd");
	for (size_t i = 0; i < buffers->count; i++)
		r->count = MAX(r->count, (size_t)buffers->items[i].owner->cpu + 1);
	r->cpus = pd_alloc(r->count, sizeof(*r->cpus));
	for (struct cpu_buffer *b = buffers->items; b < buffers->items + buffers->count; b++) {
		struct cpu_reader *reader = &r->cpus[b->owner->cpu].reader;

		reader->context = &r->context;
		reader->cpu = b->owner->cpu;
		if (b->owner->event->is_read)
			*PD_PUSH(reader->buffers) = b;
	}
	return r;
}

void remote_reader_start(struct remote_reader *r)
{
	for (size_t cpu = 0; !r->is_started && cpu < r->count; cpu++)
		if (r->cpus[cpu].reader.buffers.count)
			cpu_reader_start(&r->cpus[cpu].reader);
	r->is_started = true;
}

bool remote_reader_is_started(const struct remote_reader *r)
{
	return r->is_started;
}

void remote_reader_allow(struct remote_reader *r, int32_t pid, const struct found_runtime *found)
{
	if (pid < PIDS_MAX)
		r->context.processes[pid] = found ? found : &r->context.no_runtime;
}

void remote_reader_forbid(struct remote_reader *r, int32_t pid)
{
	if (pid < PIDS_MAX)
		r->context.processes[pid] = NULL;
}

void remote_reader_retire(struct remote_reader *r, struct found_runtime *found)
{
	*PD_PUSH(r->retired) = (struct retired){ found, pd_clock_read(r->context.opt->clock) };
}

/* A thread that became busy after that time cannot have seen what was retired before it. */
static void free_retired(struct remote_reader *r, uint64_t time)
{
	while (r->retired.count && r->retired.items[r->retired.count - 1].time < time) {
		struct found_runtime *found = r->retired.items[--r->retired.count].found;

		free(found->process);
		free(found);
	}
}

static void give_back(struct per_cpu *cpu, uint64_t before)
{
	for (struct reading *first; (first = cpu->collected) && first->last < before;) {
		cpu->collected = first->next;
		reading_push(&cpu->reader.spent, first);
	}
}

static void take_over(struct per_cpu *cpu)
{
	struct reading *latest = atomic_exchange(&cpu->reader.done, NULL), *list = NULL;

	if (!latest)
		return;
	for (struct reading *reading = latest, *next; reading; reading = next) {
		next = reading->next;
		reading->next = list;
		list = reading;
	}
	*(cpu->collected ? &cpu->last->next : &cpu->collected) = list;
	cpu->last = latest;
}

uint64_t remote_reader_collect(struct remote_reader *r, uint64_t now)
{
	uint64_t earliest = now;

	for (struct per_cpu *cpu = r->cpus; r->is_started && cpu < r->cpus + r->count; cpu++) {
		uint64_t busy_since = cpu->reader.busy_since;

		earliest = busy_since ? MIN(earliest, busy_since) : earliest;
		give_back(cpu, r->horizon);
		take_over(cpu);
	}
	free_retired(r, earliest);
	r->horizon = r->is_started ? MAX(earliest, now - READING_TIMEOUT) - WAKING_TIME : now;
	return r->horizon;
}

const struct reading *remote_reader_find(struct remote_reader *r, int cpu,
					 const struct pd_sample *sample)
{
	give_back(&r->cpus[cpu], sample->time);

	const struct reading *first = r->cpus[cpu].collected;

	return first && first->first <= sample->time && first->thread.tid == sample->tid ? first
											 : NULL;
}

enum pd_loss remote_reader_cause(const struct remote_reader *r, int cpu, const struct event *event,
				 const struct pd_sample *sample)
{
	const struct cpu_reader *reader = &r->cpus[cpu].reader;

	if (!r->is_started)
		return PD_LOSS_MOVED;
	if (scheduler_is_real_time(sample->tid))
		return PD_LOSS_REAL_TIME;
	if (!reader->has_thread)
		return PD_LOSS_NO_CPU;
	if (!event_is_spaced(event) && reader->resting_until + READING_TIMEOUT > sample->time)
		return PD_LOSS_OVER_BUDGET;
	return reader->has_started && !reader->is_real_time ? PD_LOSS_NO_PRIORITY : PD_LOSS_MOVED;
}

/* A thread that is stuck may yet go on, and the process is about to exit, so all is then left. */
void remote_reader_free(struct remote_reader *r)
{
	bool have_ended = true;

	for (size_t cpu = 0; cpu < r->count; cpu++)
		give_back(&r->cpus[cpu], PD_NEVER);
	eventfd_write(r->context.stop, 1);
	for (size_t cpu = 0; cpu < r->count; cpu++)
		have_ended &= cpu_reader_join(&r->cpus[cpu].reader);
	if (!have_ended)
		return;
	for (size_t cpu = 0; cpu < r->count; cpu++)
		free(r->cpus[cpu].reader.buffers.items);
	free_retired(r, PD_NEVER);
	close(r->context.stop);
	free(r->context.processes);
	free(r->retired.items);
	free(r->cpus);
	free(r);
}
