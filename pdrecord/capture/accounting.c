/* The step that compares the CPU time which the kernel accounts with what the samples explain. */
#include <sys/param.h>

#include "common/record/timing.h"
#include "pdrecord/step/step.h"
#include "pdrecord/target/usage.h"

/* A look reads every counter, so with many it is rarer. */
enum { PAUSE_MIN = PD_SECOND, PAUSE_PER_COST = 500 };

struct account {
	struct usage first, used; /* at the start, and since */
	uint64_t first_steal;	  /* usage_steal_time() at the start */
	uint64_t due;
	bool is_on;
};

/* A thread that has an event twice would count twice. */
static void *open_step(struct capture *c)
{
	if (!c->events->items->tells_time || c->set->duplicates)
		return NULL;

	struct account *a = pd_alloc(1, sizeof(*a));

	a->first_steal = usage_steal_time(c->target);
	return a;
}

static uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole)
{
	return part >= whole ? amount : (uint64_t)((double)amount * (double)part / (double)whole);
}

/* A process's times go when it does, so the greatest are kept. */
static void note_usage(const struct capture *c, struct account *a)
{
	struct usage now = usage_of_target(c->target);

	a->used.user = MAX(a->used.user, now.user - MIN(now.user, a->first.user));
	a->used.system = MAX(a->used.system, now.system - MIN(now.system, a->first.system));
}

static void toggle(struct capture *c, void *state, bool is_on)
{
	struct account *a = state;

	a->is_on = is_on;
	a->due = pd_clock_now() + PAUSE_MIN;
	if (!is_on) {
		note_usage(c, a);
		return;
	}

	struct usage now = usage_of_target(c->target);

	a->first.user = now.user - MIN(now.user, a->used.user);
	a->first.system = now.system - MIN(now.system, a->used.system);
}

static void raise_gap(struct capture *c, enum pd_loss gap, uint64_t amount)
{
	c->losses.amounts[gap] = MAX(c->losses.amounts[gap], amount);
}

/*
 * An event runs on while a hypervisor has the CPU, though no sample can come.  Nothing says whose
 * time was stolen, so all of it is taken off, down to what /proc or the samples show to be used.
 */
static uint64_t without_steal(const struct capture *c, const struct account *a, uint64_t running)
{
	uint64_t steal = MAX(usage_steal_time(c->target), a->first_steal) - a->first_steal;
	uint64_t sampled = pd_is_clock(&c->events->items->attr) ? c->batch.periods : 0;
	uint64_t shown = MAX(usage_total(a->used), sampled);

	return running - MIN(steal, running - MIN(running, shown));
}

static void look(struct capture *c, const struct account *a)
{
	const struct event *event = c->events->items;
	uint64_t used = usage_total(a->used), periods = c->batch.periods;
	uint64_t unseen = (event->attr.exclude_kernel ? a->used.system : 0) +
			  (event->attr.exclude_user ? a->used.user : 0);
	struct counter_value sum = { 0 }, value;

	/* No task is too short for the event of a whole CPU, whose count is of all tasks. */
	if (event->on_whole_cpus) {
		raise_gap(c, PD_LOSS_CPU_TIME, unseen ? used : 0);
		raise_gap(c, PD_LOSS_SAMPLED, unseen ? used - unseen : 0);
		raise_gap(c, PD_LOSS_EXCLUDED, unseen);
		return;
	}
	for (size_t i = 0; i < c->set->all.count; i++)
		if (c->set->all.items[i].event->tells_time &&
		    counter_read(&c->set->all.items[i], &value))
			counter_value_add(&sum, &value);

	bool with_idle = c->target->kind == TARGET_CPUS && !event->cgroup;
	uint64_t time = with_idle ? MIN(used, sum.running) : without_steal(c, a, sum.running);
	uint64_t excluded = unseen ? share_of(time, unseen, used) : 0;

	raise_gap(c, PD_LOSS_CPU_TIME, time);
	raise_gap(c, PD_LOSS_EXCLUDED, excluded);

	/* A clock counts in every mode, and cycles only in those that are sampled. */
	if (pd_is_clock(&event->attr))
		raise_gap(c, PD_LOSS_SAMPLED, with_idle ? MIN(periods, time) : periods);
	else if (sum.value)
		raise_gap(
		    c, PD_LOSS_SAMPLED,
		    (uint64_t)((double)(time - excluded) * (double)periods / (double)sum.value));
}

static uint64_t end_pass(struct capture *c, void *state)
{
	struct account *a = state;

	if (!c->is_last_pass && (!a->is_on || pd_clock_now() < a->due))
		return PD_NEVER;

	uint64_t before = pd_clock_read(CLOCK_THREAD_CPUTIME_ID);

	if (a->is_on)
		note_usage(c, a);
	look(c, a);

	uint64_t cost = pd_clock_read(CLOCK_THREAD_CPUTIME_ID) - before;

	a->due = pd_clock_now() + MAX(PAUSE_MIN, PAUSE_PER_COST * cost);
	return PD_NEVER;
}

const struct step accounting_step = { open_step, .end_pass = end_pass, .toggle = toggle };
