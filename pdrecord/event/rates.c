/*
 * How often each event is sampled, and whether on its tasks or on whole CPUs.
 *
 * An inherited event starts a whole period afresh in each new task, so at a low rate a short task
 * is missed, or always sampled at the same point of its life.  An event on a whole CPU runs on
 * whatever the task, and costs less, as no timer is stopped at each switch.  So where the rate is
 * ours to choose, we sample whole CPUs if we may; and if not, sample fast and thin the samples.
 */
#include "pdrecord/event/setup.h"

#include <inttypes.h>
#include <sys/param.h>

#include "common/record/timing.h"
#include "pdrecord/event/trial_open.h"
#include "pdrecord/system/machine.h"

enum { FREQUENCY_DEFAULT = 4000 };

/*
 * A period that spans whole rounds of a loop finds the same point of it each time.  This one,
 * 4.74 ms, is far from the multiples of the scheduler's usual slices (0.7 to 3 ms), and of sleeps
 * of 1, 2, 2.5 and 5 ms, each of which runs a little over.
 */
enum { FREQUENCY_WHOLE_STACKS = 211 };

/* The first event, on each core type, if it is a clock or cycles. */
static bool measures_time(const struct event_list *events, const struct event *event)
{
	const struct event *first = events->items;
	bool is_cycles = event->attr.type == PERF_TYPE_HARDWARE &&
			 (uint32_t)event->attr.config == PERF_COUNT_HW_CPU_CYCLES;

	if (event == first)
		return is_cycles || pd_is_clock(&event->attr);
	return is_cycles && first->one_core_type && measures_time(events, first) &&
	       !id_set_meets(&event->cpus, &first->cpus);
}

static bool has_free_rate(const struct event *event, const struct options *opt)
{
	return !event->attr.sample_period && !opt->period && !opt->frequency;
}

/* -s, :S and no-inherit ask for what only a task's own event has. */
static bool wants_whole_cpus(const struct event_list *events, const struct options *opt,
			     const struct target *target)
{
	const struct event *first = events->items;

	return target->kind != TARGET_CPUS && measures_time(events, first) &&
	       has_free_rate(first, opt) &&
	       (call_graph_is_whole(&first->call_graph) || opt->runtimes || opt->off_cpu) &&
	       event_list_group_end(events, 0) == 1 && !opt->thread_counts && !first->sample_read &&
	       !first->no_inherit && (opt->dry_run || trial_has_whole_cpu(first->cpus.items[0]));
}

/* Where inherited probes may vanish (trial.h), every event is opened on whole CPUs instead. */
static bool probes_need_whole_cpus(const struct event_list *events, const struct options *opt,
				   const struct target *target)
{
	bool has_probes = false;

	for (const struct event *e = events->items; e < events->items + events->count; e++) {
		if (&events->items[e->leader] != e || e->sample_read || e->no_inherit ||
		    e->cpu_only)
			return false;
		has_probes |= e->is_uprobe;
	}
	return has_probes && target->kind != TARGET_CPUS && !opt->no_inherit &&
	       !opt->thread_counts && !trial_has_swap_guard() &&
	       trial_has_whole_cpu(target->cpus.items[0]);
}

/* The event's own terms come first, then -c or -F, and then what suits its kind. */
static void choose_rate(struct event *event, const struct options *opt, bool may_thin)
{
	struct perf_event_attr *attr = &event->attr;
	bool every = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;
	bool is_slow =
	    call_graph_is_whole(&event->call_graph) && !every && has_free_rate(event, opt);

	event->thinning = is_slow && may_thin;
	event->rate_may_vary = is_slow && !may_thin;
	if (!attr->sample_period && (opt->period || (every && !opt->frequency))) {
		attr->sample_period = opt->period ? opt->period : 1;
	} else if (!attr->sample_period) {
		attr->freq = 1;
		attr->sample_freq = opt->frequency	   ? opt->frequency
				    : event->rate_may_vary ? FREQUENCY_WHOLE_STACKS
							   : FREQUENCY_DEFAULT;
	}

	/*
	 * Asked for PERIOD, a software event or tracepoint ignores a fixed one and samples every
	 * time.  That suits sched_stat_*, whose period is the delay that it reports.
	 */
	bool weighs = event->tracepoint && strncmp(event->tracepoint, "sched:sched_stat_", 17) == 0;

	if (attr->freq || weighs ||
	    (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

/* The kernel lowers its limit by itself when interrupts take too long. */
static void limit_frequencies(struct event_list *events)
{
	uint64_t limit = (uint64_t)machine_setting("perf_event_max_sample_rate", 100000);
	uint64_t refused = 0;

	for (struct event *e = events->items; e < events->items + events->count; e++) {
		if (e->attr.freq && e->attr.sample_freq > limit) {
			if (e->attr.sample_freq != FREQUENCY_MAX && !e->thinning)
				refused = e->attr.sample_freq;
			e->attr.sample_freq = limit;
		}
		e->thinning =
		    e->thinning ? howmany(e->attr.sample_freq, FREQUENCY_WHOLE_STACKS) : 0;
	}
	if (refused)
		pd_warn("sampling at %" PRIu64 " Hz, not %" PRIu64
			": kernel.perf_event_max_sample_rate allows no more",
			limit, refused);
}

void rates_choose(struct event_list *events, const struct options *opt, const struct target *target)
{
	bool on_whole_cpus = wants_whole_cpus(events, opt, target);
	bool all_on_whole_cpus = probes_need_whole_cpus(events, opt, target);

	for (struct event *e = events->items; e < events->items + events->count; e++) {
		bool reads_values = e->sample_read || events->items[e->leader].sample_read;

		e->on_whole_cpus =
		    all_on_whole_cpus ||
		    (on_whole_cpus && (measures_time(events, e) || e->role == ROLE_SWITCH_SAMPLES));
		if (all_on_whole_cpus && (e->is_uprobe || e->is_call))
			event_leave_out_recorder(e);
		e->tells_time = measures_time(events, e) && !e->filter.steps.count && !reads_values;
		choose_rate(e, opt,
			    target->kind != TARGET_CPUS && !e->on_whole_cpus && !reads_values);
	}
	limit_frequencies(events);
}
