/* Which events the options name, with their groups, filters, cgroups and CPUs. */
#include "pdrecord/event/setup.h"

#include <stdlib.h>

#include "pdrecord/event/syntax.h"
#include "pdrecord/event/trial_open.h"
#include "pdrecord/target/cgroup.h"

static void parse(struct event_list *events, const struct pmus *pmus, const char *text)
{
	struct scanner s = { .text = text, .at = text };

	events_parse(&s, pmus, events);
	scan_check(&s, "-e");
}

static void add_defaults(struct event_list *events, const struct options *opt,
			 const struct pmus *pmus)
{
	static const char *const hardware[] = {
		"cycles",	 "instructions",     "branches",
		"branch-misses", "cache-references", "cache-misses"
	};
	size_t missing = 0;

	if (opt->off_cpu) { /* in nanoseconds, as waits are */
		parse(events, pmus, "cpu-clock");
		return;
	}
	if (opt->calls.count || opt->syscalls.count)
		return;
	if (!opt->stat) {
		parse(events, pmus, "cycles:P");
		for (size_t i = 0; i < events->count; i++)
			events->items[i].attr.exclude_guest = 1;
		return;
	}
	parse(events, pmus, opt->cpu_wide ? "cpu-clock" : "task-clock");
	parse(events, pmus, "context-switches,cpu-migrations,page-faults");
	for (size_t i = 0; i < PD_COUNT(hardware); i++) {
		size_t first = events->count;

		parse(events, pmus, hardware[i]);
		if (!opt->dry_run && !trial_has_event(&events->items[first].attr)) {
			event_list_truncate(events, first);
			missing++;
		}
	}
	if (missing == PD_COUNT(hardware))
		pd_warn("this machine has no hardware counters; counting software events only");
}

/* The kernel takes these samples in its own code.  Without them, blocked threads are read. */
static void add_switches(struct event_list *events, const struct options *opt,
			 const struct pmus *pmus)
{
	if (!opt->dry_run && !trial_has_kernel())
		return;
	parse(events, pmus, "context-switches");
	events->items[events->count - 1].attr.sample_period = 1;
	events->items[events->count - 1].role = ROLE_SWITCH_SAMPLES;
	events->items[events->count - 1].has_own_ring = true;
}

/* --group.  With several core types, each needs a group of its own, which only -e can make. */
static char *joined_events(const struct options *opt)
{
	struct pd_buffer text = { 0 };

	for (size_t i = 0; i < opt->events.count; i++) {
		const char *list = opt->events.items[i];

		if (strchr(list, '{'))
			pd_misuse("--group makes one group of all events, but -e %s has its own",
				  list);
		pd_put(&text, i ? "," : "{", 1);
		pd_put(&text, list, strlen(list));
	}
	pd_put(&text, "}", sizeof("}"));
	return (char *)text.data;
}

static void add_sample_filter(struct event *event, const char *text, const struct options *opt)
{
	struct scanner s = { .text = text, .at = text };

	if (opt->stat)
		pd_misuse("--filter %s: --stat takes no samples to filter; only a tracepoint's "
			  "filter applies, after its -e",
			  text);
	filter_parse(&s, &event->filter);
	scan_check(&s, "--filter");
}

/* A filter is for the events of the -e before it, which begin at first; or else for all. */
static void add_filters(struct event_list *events, size_t first, const struct options *opt,
			size_t options_before)
{
	for (size_t f = 0; f < opt->filters.count; f++) {
		const struct filter_option *filter = &opt->filters.items[f];

		for (size_t i = first; filter->after == options_before && i < events->count; i++) {
			struct event *event = &events->items[i];

			if (options_before &&
			    !event->tracepoint != !events->items[first].tracepoint)
				pd_misuse("--filter %s: the -e before it has both tracepoints and "
					  "other events, whose filters differ; give each an -e",
					  filter->text);
			if (options_before && event->tracepoint)
				event_add_kernel_filter(event, filter->text);
			else
				add_sample_filter(event, filter->text, opt);
		}
	}
}

static void copy_filters(struct event *to, const struct event *from)
{
	if (from->kernel_filter)
		event_add_kernel_filter(to, from->kernel_filter);
	for (size_t i = 0; i < from->filter.steps.count; i++)
		*PD_PUSH(to->filter.steps) = from->filter.steps.items[i];
	to->filter.needs = from->filter.needs;
}

/* Replace the events by one group of them, which keep their filters. */
static void regroup(struct event_list *events, const struct options *opt, const struct pmus *pmus)
{
	char *text = joined_events(opt);
	struct event_list grouped = { 0 };

	parse(&grouped, pmus, text);
	for (size_t i = 0; i < grouped.count; i++) {
		struct event *member = &grouped.items[i];
		size_t k = grouped.count == events->count && !pmus->core_types ? i : 0;

		while (k < events->count &&
		       strcmp(events->items[k].base_name, member->base_name) != 0)
			k++;
		if (k < events->count)
			copy_filters(member, &events->items[k]);
	}
	event_list_free(events);
	*events = grouped;
	free(text);
}

/* One cgroup is for all events; several are for one each, in order. */
static void add_cgroups(struct event_list *events, const char *list)
{
	char *copy = pd_strdup(list), *rest = copy;
	size_t count = 0;

	for (const char *name; (name = strsep(&rest, ",")); count++)
		if (count < events->count && *name)
			events->items[count].cgroup = cgroup_folder(name);
	if (count == 1 && !events->items[0].cgroup)
		pd_misuse("-G: expected the name of a cgroup");
	if (count > 1 && count != events->count)
		pd_misuse("-G %s: %zu cgroups for %zu event%s; give one, or one for each", list,
			  count, events->count, events->count == 1 ? "" : "s");
	for (size_t i = 1; count == 1 && i < events->count; i++)
		events->items[i].cgroup = pd_strdup(events->items[0].cgroup);
	free(copy);
}

/* Leave out the groups of a core type that -C has no CPU of. */
static void place(struct event_list *events, const struct target *target)
{
	struct event_list unused = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < events->count; i++) {
		struct event event = events->items[i];

		if (!event.cpus.count)
			id_set_add_all(&event.cpus, &target->cpus);
		id_set_intersect(&event.cpus, &target->cpus);
		event.leader -= i - kept;
		if (event.cpus.count)
			events->items[kept++] = event;
		else
			*PD_PUSH(unused) = event;
		if (!event.cpus.count && (!event.one_core_type || unused.count == events->count))
			pd_misuse("%s counts on none of the chosen CPUs", event.base_name);
	}
	events->count = kept;
	event_list_free(&unused);
}

struct event_list events_choose(const struct options *opt, const struct target *target,
				const struct pmus *pmus)
{
	struct event_list events = { 0 };

	for (size_t i = 0; i < opt->events.count; i++) {
		size_t first = events.count;

		parse(&events, pmus, opt->events.items[i]);
		add_filters(&events, first, opt, i + 1);
	}
	if (!opt->events.count)
		add_defaults(&events, opt, pmus);
	else if (opt->group)
		regroup(&events, opt, pmus);
	probed_events_make(&events, opt, target);
	add_filters(&events, 0, opt, 0);
	if (opt->off_cpu)
		add_switches(&events, opt, pmus);
	if (opt->cgroups)
		add_cgroups(&events, opt->cgroups);
	place(&events, target);
	return events;
}
