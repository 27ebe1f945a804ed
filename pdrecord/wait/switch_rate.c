/*
 * The step that bounds the kernel's work on samples at switches, each of which copies a stack.
 * Where a CPU switches too often, only one switch in so many is sampled.
 *
 * A whole CPU's event is given a period.  That would not reach the threads that have inherited an
 * event, so the tasks' own runs in windows instead.  Those are less exact: the program is slower
 * within them, so the waits that have stacks are longer than those which they stand for.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "pdrecord/step/step.h"
#include "pdrecord/system/proc.h"
#include "pdrecord/wait/wait.h"

enum {
	SAMPLES_A_SECOND = 2500, /* on one CPU; stack_rate_limit.c keeps no more than that anyway */
	SAMPLES_ENOUGH = 500,	 /* a second, of the recorded tasks */
	MEASURE_MIN = 20 * PD_MILLISECOND,

	/* A period is a prime, and changes, so that it keeps step with no loop of the program. */
	PERIOD_MIN = 7,
	PERIOD_LIFE = 200 * PD_MILLISECOND,
};

struct cpu_rate {
	uint64_t switches, own_switches; /* the latter are the recorded tasks' */
	uint64_t period, expires;
};

struct switch_rate {
	struct event *event;
	bool is_on_tasks;
	bool counts_idle; /* in a pid namespace, every task outside it has that task's number */
	PD_ARRAY(struct cpu_rate) cpus;
	uint64_t since;	     /* when counting the switches began */
	uint64_t needed;     /* on the busiest CPU, one in so many may be sampled */
	uint64_t window_due; /* when one is to open or close, or 0 */
	uint64_t lossy_until;
};

static void *open_step(struct capture *c)
{
	struct event *event = event_list_find(c->events, ROLE_SWITCH_SAMPLES);

	if (!event)
		return NULL;

	struct switch_rate *s = pd_alloc(1, sizeof(*s));

	s->event = event;
	s->is_on_tasks = c->target->kind != TARGET_CPUS && event_follows_tasks(event);
	s->counts_idle = proc_has_own_pids();
	s->needed = 1;
	return s;
}

/* The event's losses cost no wait, only its stack, so they stay out of the stream. */
static bool take_other(struct capture *c, void *state, struct item *item)
{
	struct switch_rate *s = state;
	const struct pd_record *rec = &item->rec;

	(void)c;
	if (item->event == s->event) {
		s->lossy_until = pd_clock_now() + PD_SECOND;
		return false;
	}
	if (record_is_switch(rec) && rec->misc & PERF_RECORD_MISC_SWITCH_OUT &&
	    (item->fields.tid || s->counts_idle)) {
		size_t cpu = (size_t)item->buffer->owner->cpu;

		while (s->cpus.count <= cpu)
			*PD_PUSH(s->cpus) = (struct cpu_rate){ .period = 1, .expires = PD_NEVER };
		s->cpus.items[cpu].switches++;
		s->cpus.items[cpu].own_switches += item->task && item->task->wait;
	}
	return true;
}

static bool is_prime(uint64_t number)
{
	for (uint64_t factor = 2; factor * factor <= number; factor++)
		if (number % factor == 0)
			return false;
	return true;
}

/* It is from `least` to twice that. */
static uint64_t random_prime(uint64_t least)
{
	uint64_t number = least + arc4random_uniform((uint32_t)least / 2);

	while (!is_prime(number))
		number++;
	return number;
}

/* False if the present one will do. */
static bool choose_period(struct cpu_rate *cpu, uint64_t needed, uint64_t now)
{
	uint64_t least = needed == 1 ? 1 : MAX(needed, PERIOD_MIN);

	if (cpu->period >= least && cpu->period <= 2 * least && now < cpu->expires)
		return false;
	cpu->period = least == 1 ? 1 : random_prime(least);
	cpu->expires = least == 1 ? PD_NEVER : now + PERIOD_LIFE;
	return true;
}

static void measure(struct capture *c, struct switch_rate *s, uint64_t now)
{
	uint64_t own_samples = 0;

	s->needed = 1;
	for (size_t n = 0; n < s->cpus.count; n++) {
		struct cpu_rate *cpu = &s->cpus.items[n];
		uint64_t needed =
		    1 + cpu->switches * (PD_SECOND / SAMPLES_A_SECOND) / (now - s->since);

		if (!s->is_on_tasks && choose_period(cpu, needed, now))
			counters_set_period(c->set, s->event, (int)n, cpu->period);
		s->needed = MAX(s->needed, needed);
		own_samples += cpu->own_switches / cpu->period;
		cpu->switches = cpu->own_switches = 0;
	}
	c->are_switch_samples_scarce =
	    s->needed > 1 && own_samples * (PD_SECOND / SAMPLES_ENOUGH) < now - s->since;
	s->since = now;
}

/* Nothing wakes us for a thread that has left unsampled, so while there are such we look often. */
static uint64_t end_pass(struct capture *c, void *state)
{
	struct switch_rate *s = state;
	uint64_t now = pd_clock_now();

	if (now - s->since >= MEASURE_MIN)
		measure(c, s, now);
	if (s->is_on_tasks && !c->is_last_pass &&
	    (s->window_due ? now >= s->window_due : s->needed > 1)) {
		uint64_t length = duty_cycle_advance(c->set, s->event, s->needed);

		s->window_due = length ? now + length : 0;
	}
	return s->window_due			       ? MIN(s->window_due, now + WAIT_PASS)
	       : s->needed > 1 || now < s->lossy_until ? now + WAIT_PASS
						       : PD_NEVER;
}

static void close_step(struct capture *c, void *state)
{
	(void)c;
	free(((struct switch_rate *)state)->cpus.items);
	free(state);
}

const struct step switch_rate_step = {
	open_step,
	.take_other = take_other,
	.end_pass = end_pass,
	.close = close_step,
};
