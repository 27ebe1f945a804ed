#include "pdrecord/event.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/message.h"
#include "pdrecord/tracefs.h"

enum { FREQUENCY_DEFAULT = 4000 };

static const struct named_event {
	const char *name;
	uint32_t type, config;
} named_events[] = {
	{ "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ "cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
	{ "cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
	{ "branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
	{ "bus-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES },
	{ "stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "idle-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND },
	{ "stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ "idle-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND },
	{ "ref-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
	{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK },
	{ "task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ "page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cs", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "cgroup-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES },
	{ "alignment-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS },
	{ "emulation-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS },
};

static const struct named_event dummy = { "dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY };

static struct event *add_event(struct event_list *events, const struct named_event *named,
			       const struct id_set *cpus)
{
	struct event *event = PD_PUSH(*events);

	*event = (struct event){
		.attr = { .size = ATTR_SIZE, .type = named->type, .config = named->config },
		.base_name = pd_strdup(named->name),
		.leader = events->count - 1,
		.cpus = cpus,
	};
	return event;
}

static const struct named_event *find_event(const char *name, const char *list)
{
	for (size_t i = 0; i < PD_COUNT(named_events); i++)
		if (strcmp(named_events[i].name, name) == 0)
			return &named_events[i];
	pd_misuse("-e %s: unknown event \"%s\"; try cycles, instructions, cpu-clock or "
		  "page-faults, or see pdrecord(1) for the rest",
		  list, name);
}

static void apply_modifiers(struct event *event, const char *modifiers, const char *list)
{
	if (!*modifiers || modifiers[strspn(modifiers, "uk")])
		pd_misuse("-e %s: unknown modifier \":%s\"; use :u for user code or :k for the "
			  "kernel",
			  list, modifiers);
	event->modes_given = true;
	event->attr.exclude_user = !strchr(modifiers, 'u');
	event->attr.exclude_kernel = !strchr(modifiers, 'k');
	event->attr.exclude_hv = 1;
}

static void add_tracepoints(struct event_list *events, const char *system, const char *glob,
			    const char *list, const struct id_set *cpus)
{
	char *problem = tracefs_problem();

	if (problem)
		pd_fail("-e %s: %s", list, problem);

	struct names found = tracefs_match(system, glob);

	if (!found.count)
		pd_misuse("-e %s: unknown tracepoint \"%s:%s\"", list, system, glob);
	for (size_t i = 0; i < found.count; i++) {
		struct named_event named = { found.items[i], PERF_TYPE_TRACEPOINT, 0 };
		uint64_t id = 0;

		tracefs_id(named.name, &id);
		add_event(events, &named, cpus)->attr.config = id;
	}
	names_free(&found);
}

static void parse_events(struct event_list *events, const char *list, const struct id_set *cpus)
{
	char *copy = pd_strdup(list), *rest = copy;

	for (char *word; (word = strsep(&rest, ","));) {
		const char *name = strsep(&word, ":");
		size_t first = events->count;

		if (word && (strcspn(word, ":") > 2 || *word == '*'))
			add_tracepoints(events, name, strsep(&word, ":"), list, cpus);
		else
			add_event(events, find_event(name, list), cpus);
		for (size_t i = first; word && i < events->count; i++)
			apply_modifiers(&events->items[i], word, list);
	}
	free(copy);
}

/* The kernel lowers its limit by itself when interrupts take too long. */
static uint64_t choose_frequency(uint64_t wanted)
{
	uint64_t limit = (uint64_t)machine_setting("perf_event_max_sample_rate", 100000);
	uint64_t frequency = wanted ? wanted : FREQUENCY_DEFAULT;

	if (frequency <= limit)
		return frequency;
	if (wanted != FREQUENCY_MAX)
		pd_warn("sampling at %" PRIu64 " Hz, not %" PRIu64
			": kernel.perf_event_max_sample_rate allows no more",
			limit, frequency);
	return limit;
}

static void ask_for_samples(struct perf_event_attr *attr, const struct options *opt,
			    uint64_t frequency)
{
	/* Asked for PERIOD, a software event would ignore a fixed one and sample every time. */
	if (attr->type == PERF_TYPE_TRACEPOINT) {
		attr->sample_period = 1;
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	} else if (frequency) {
		attr->freq = 1;
		attr->sample_freq = frequency;
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	} else {
		attr->sample_period = opt->period;
	}
	call_graph_ask(&opt->call_graph, attr);
}

/* One event alone asks for these, or they would come once for each. */
static void ask_for_sideband(struct perf_event_attr *attr, const struct options *opt)
{
	attr->mmap = attr->mmap2 = attr->build_id = 1;
	/* perf finds the unwind tables through the mappings of data. */
	attr->mmap_data = opt->call_graph.kind == CALL_GRAPH_DWARF;
	attr->comm = attr->comm_exec = attr->task = 1;
}

/* A task may exec or map a file on a CPU that is not sampled, and then move to one that is. */
static struct event *add_tracker(struct event_list *events, const struct target *target)
{
	struct event *event = add_event(events, &dummy, &target->online);

	event->attr.sample_period = 1;
	event->attr.exclude_kernel = event->attr.exclude_hv = 1;
	event->modes_given = true;
	return event;
}

struct event_list event_list_of(const struct options *opt, const struct target *target)
{
	struct event_list events = { 0 };

	for (size_t i = 0; i < opt->events.count; i++)
		parse_events(&events, opt->events.items[i], &target->cpus);
	assert(events.count > 0);

	uint64_t frequency = opt->period ? 0 : choose_frequency(opt->frequency);
	for (size_t i = 0; i < events.count; i++)
		ask_for_samples(&events.items[i].attr, opt, frequency);
	if (target->cpus.count < target->online.count)
		ask_for_sideband(&add_tracker(&events, target)->attr, opt);
	else
		ask_for_sideband(&events.items[0].attr, opt);

	for (size_t i = 0; i < events.count; i++) {
		struct perf_event_attr *attr = &events.items[i].attr;

		attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
		if (opt->sample_cpu)
			attr->sample_type |= PERF_SAMPLE_CPU;
		if (events.count > 1)
			attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
		attr->use_clockid = opt->use_clock;
		attr->clockid = opt->clock;
		attr->read_format = PERF_FORMAT_ID | FORMAT_LOST;
		attr->sample_id_all = attr->inherit = attr->exclude_guest = 1;
		attr->disabled = events.items[i].leader == i;
		attr->enable_on_exec = attr->disabled && target->kind == TARGET_COMMAND;
	}
	return events;
}

void event_list_free(struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++) {
		free(events->items[i].ids.items);
		free(events->items[i].base_name);
	}
	free(events->items);
}

bool event_list_samples_kernel(const struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++)
		if (!events->items[i].attr.exclude_kernel)
			return true;
	return false;
}

char *event_name(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	if (!attr->exclude_hv)
		return pd_strdup(event->base_name);
	return pd_format("%s:%s%s", event->base_name, attr->exclude_user ? "" : "u",
			 attr->exclude_kernel ? "" : "k");
}
