/* From the options to the attrs that the kernel is asked for. */
#include "pdrecord/event/setup.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/record/timing.h"

enum { DUMP_IF_THINNED = 32 << 10 }; /* each sample takes that much of a ring, kept or not */
enum { STAT_TRACKERS_MAX = 4096 };   /* descriptors */

#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static void choose_call_graph(struct event *event, const struct options *opt)
{
	struct call_graph *graph = &event->call_graph;

	if (!event->own_call_graph)
		graph->kind = opt->call_graph.kind;
	if (!event->own_call_graph && !graph->kind && graph->depth)
		graph->kind = CALL_GRAPH_FP;
	graph->depth = graph->depth ? graph->depth : opt->call_graph.depth;
	graph->dump_size = graph->dump_size ? graph->dump_size : opt->call_graph.dump_size;
}

static void ask_for_stacks(struct event *event, const struct options *opt)
{
	struct perf_event_attr *attr = &event->attr;
	const struct call_graph *graph = &event->call_graph;

	if (!attr->branch_sample_type)
		attr->branch_sample_type = opt->branches;
	if (attr->branch_sample_type && graph->kind == CALL_GRAPH_LBR)
		pd_misuse("--call-graph lbr and -b or -j both need the record of branches; give "
			  "one of them");
	if (attr->branch_sample_type)
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	call_graph_ask(graph, attr);
	if (event->thinning)
		attr->sample_stack_user = DUMP_IF_THINNED;
}

/*
 * A call is read at its end, so that the reader's time is no part of it.  On whole CPUs, another
 * event that is sampled every time may be set off by the reading itself.
 */
static bool is_read(const struct event *event, const struct options *opt,
		    const struct target *target)
{
	if (event->is_call)
		return opt->runtimes && event->ends_call;
	if (event->role != ROLE_USER || !event->attr.sample_stack_user || event->has_aux)
		return false;
	return event_is_spaced(event) ? opt->runtimes || call_graph_is_whole(&opt->call_graph)
				      : opt->runtimes && target->kind != TARGET_CPUS;
}

/*
 * A wait goes by the user's code that began it.  Even where no chain is wanted, one of a single
 * frame says where that is.
 */
static void ask_for_waits(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (event->call_graph.kind == CALL_GRAPH_LBR) /* a software event has no branches */
		event->call_graph.kind = CALL_GRAPH_FP;
	call_graph_ask(&event->call_graph, attr);
	if (call_graph_is_whole(&event->call_graph))
		attr->sample_stack_user = DUMP_FOR_WAITS;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = 1;
	attr->exclude_callchain_user = 0;
	if (event->call_graph.kind != CALL_GRAPH_FP)
		attr->sample_max_stack = 1;
}

static void ask_for_samples(struct event *event, const struct options *opt)
{
	struct perf_event_attr *attr = &event->attr;

	if (event->role == ROLE_SWITCH_SAMPLES)
		ask_for_waits(event);
	else if (!event_is_dummy(event))
		ask_for_stacks(event, opt);
	attr->sample_type |= event->filter.needs;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU;
	if (opt->data)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	if (opt->thread_counts) {
		attr->inherit_stat = 1;
		attr->read_format |= FORMAT_TIMES;
	}
}

/*
 * With :S the leader alone samples, and carries the values of all.  Readers take the rise of
 * each id's value, which would be garbled if several threads shared an id by inheritance.
 */
static void ask_for_values(struct event *members, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct event *event = &members[i];
		struct perf_event_attr *attr = &event->attr;

		if (!event->sample_read && !members->sample_read)
			continue;
		attr->sample_type |= PERF_SAMPLE_READ | PERF_SAMPLE_IDENTIFIER;
		attr->read_format |= count > 1 ? PERF_FORMAT_GROUP : 0;
		members->no_inherit = true;
		if (i && members->sample_read) {
			attr->sample_period = attr->freq = 0;
			attr->sample_type |= members->attr.sample_type;
			attr->sample_regs_user = members->attr.sample_regs_user;
			attr->branch_sample_type = members->attr.branch_sample_type;
		}
	}
}

static void find_aux(struct event_list *events, const struct options *opt, const struct pmus *pmus)
{
	static const char *const tracers[] = { "intel_pt", "intel_bts", "cs_etm", "arm_spe",
					       "hisi_ptt*" };
	const struct pmu *cpumsf = pmus_find(pmus, "cpum_sf");
	size_t found = 0;

	for (size_t i = 0; i < events->count; i++) {
		struct event *event = &events->items[i];
		uint32_t type = event->attr.type;

		event->has_aux = cpumsf && event->attr.config == PD_CONFIG_CPUMSF &&
				 (type == PERF_TYPE_RAW || type == cpumsf->type);
		found += event->has_aux;
		for (size_t p = 0; p < pmus->all.count; p++)
			for (size_t t = 0; t < PD_COUNT(tracers); t++)
				if (pmus->all.items[p].type == type &&
				    pmu_answers_to(&pmus->all.items[p], tracers[t]))
					pd_fail("%s: the only AUX data that pd records is s390's; "
						"record this with perf",
						event->base_name);
		if (event->has_aux && event->filter.steps.count)
			pd_misuse("%s: --filter cannot see into AUX data; filter with pdhist",
				  event->base_name);
		if (event->has_aux)
			event->attr.sample_type |= PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	}
	if (found > 1)
		pd_misuse("only one event can have the AUX buffers, and %zu want them", found);
	if (!found && opt->aux_pages)
		pd_misuse("-m: no event here has an AUX buffer; only s390's rbd000 does");
}

/*
 * Execs and mappings must be seen also where and when the first event is not counting: a task
 * may move to a CPU or cgroup that is sampled.
 */
static bool needs_tracker(const struct event_list *events, const struct options *opt,
			  const struct target *target)
{
	const struct event *first = events->items;

	for (size_t i = 1; first->no_inherit && i < events->count; i++)
		if (!events->items[events->items[i].leader].no_inherit)
			return true;
	return first->cpus.count < target->online.count || first->cpu_only || first->has_aux ||
	       first->cgroup || first->has_own_ring || opt->delay || opt->control;
}

static struct event *add_dummy(struct event_list *events, enum role role,
			       const struct target *target)
{
	struct event *event =
	    event_list_add(events, pd_strdup("dummy"), PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	event->attr.sample_period = 1;
	event->attr.exclude_kernel = event->attr.exclude_hv = 1;
	event->modifiers[0] = 'u';
	event->modes_given = true;
	event->role = role;
	event->on_whole_cpus = events->items->on_whole_cpus;
	id_set_add_all(&event->cpus, &target->online);
	return event;
}

/* They must keep to -D, --control and -G, which the tracker does not, and be in the main ring. */
static void ask_for_switch_records(struct event_list *events, const struct options *opt,
				   const struct target *target)
{
	struct event *first = events->items, *event = event_list_find(events, ROLE_TRACKER);
	bool follows_first = opt->control || (opt->off_cpu && (opt->delay || first->cgroup));

	if (!event || ((follows_first || opt->off_cpu) && !first->has_own_ring)) {
		event = first;
	} else if (follows_first) {
		event = add_dummy(events, ROLE_SWITCH_RECORDS, target);
		event->cgroup = events->items->cgroup ? pd_strdup(events->items->cgroup) : NULL;
	}
	event->attr.context_switch = 1;
}

/* One event alone asks for these, or they would come once for each. */
static void ask_for_sideband(struct event_list *events, const struct options *opt,
			     const struct target *target)
{
	bool data = opt->data;

	/* perf finds the unwind tables through the mappings of data. */
	for (size_t i = 0; i < events->count; i++)
		data |= events->items[i].call_graph.kind == CALL_GRAPH_DWARF;

	struct event *event = needs_tracker(events, opt, target)
				  ? add_dummy(events, ROLE_TRACKER, target)
				  : events->items;
	struct perf_event_attr *attr = &event->attr;

	attr->mmap = attr->mmap2 = attr->build_id = attr->ksymbol = 1;
	attr->comm = attr->comm_exec = attr->task = 1;
	attr->mmap_data = data;
	if (opt->switch_events)
		ask_for_switch_records(events, opt, target);
}

static void plan_sampling(struct event_list *events, const struct options *opt,
			  const struct target *target, const struct pmus *pmus)
{
	for (size_t i = 0; i < events->count; i++)
		if (!event_is_dummy(&events->items[i]))
			choose_call_graph(&events->items[i], opt);
	rates_choose(events, opt, target);
	for (size_t i = 0; i < events->count; i++)
		ask_for_samples(&events->items[i], opt);
	for (size_t i = 0; i < events->count; i = event_list_group_end(events, i))
		ask_for_values(&events->items[i], event_list_group_end(events, i) - i);
	find_aux(events, opt, pmus);
	for (struct event *e = events->items; e < events->items + events->count; e++) {
		e->is_read = is_read(e, opt, target);
		e->has_own_ring |= e->is_read || e->thinning;
		if (e->is_read)
			call_graph_ask_registers(&e->attr);
	}
	ask_for_sideband(events, opt, target);
	for (size_t i = 0; i < events->count; i++) {
		struct perf_event_attr *attr = &events->items[i].attr;

		attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
		if (opt->sample_cpu)
			attr->sample_type |= PERF_SAMPLE_CPU;
		if (events->count > 1 || opt->off_cpu ||
		    (target->kind == TARGET_PROCESSES && !opt->no_inherit))
			attr->sample_type |= PERF_SAMPLE_IDENTIFIER; /* see duplicates.c */
		if (events->items->tells_time)			     /* perf wants all alike */
			attr->read_format |= PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr->read_format |= PERF_FORMAT_ID | PD_FORMAT_LOST;
		attr->sample_id_all = 1;
		attr->use_clockid = opt->use_clock;
		attr->clockid = opt->clock;
	}
}

static void plan_counting(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	attr->sample_period = attr->freq = 0; /* which an alias may have set */
	attr->branch_sample_type = 0;
	attr->sample_type = PERF_SAMPLE_IDENTIFIER; /* perf asks for it in a file of counts */
	attr->read_format = FORMAT_TIMES;
	if (pd_is_clock(attr)) {
		free(event->unit);
		event->unit = pd_strdup("msec");
		event->scale = 1e-6;
	}
}

/* Only the side-band records show that the kernel has stopped counting a task. */
static void add_counting_tracker(struct event_list *events, const struct target *target)
{
	if (target->kind == TARGET_CPUS ||
	    target->threads.count * target->online.count > STAT_TRACKERS_MAX)
		return;

	struct event *event = add_dummy(events, ROLE_TRACKER, target);
	struct perf_event_attr *attr = &event->attr;

	event->is_hidden = true;
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = 1;
	attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->sample_id_all = 1;
}

struct event_list event_list_of(const struct options *opt, const struct target *target,
				const struct pmus *pmus)
{
	struct event_list events = events_choose(opt, target, pmus);

	if (opt->stat) {
		for (size_t i = 0; i < events.count; i++)
			plan_counting(&events.items[i]);
		add_counting_tracker(&events, target);
	} else {
		plan_sampling(&events, opt, target, pmus);
		added_events_append(&events, opt, target);
	}
	for (size_t i = 0; i < events.count; i++) {
		struct event *event = &events.items[i];
		struct perf_event_attr *attr = &event->attr;

		attr->inherit = !opt->no_inherit && !events.items[event->leader].no_inherit &&
				!event->on_whole_cpus;
		event->index = i;
		attr->disabled = event->leader == i;
		attr->enable_on_exec = attr->disabled && target->kind == TARGET_COMMAND &&
				       !event->cpu_only && !event->on_whole_cpus &&
				       (!opt->delay || event->role == ROLE_TRACKER);
	}
	return events;
}
