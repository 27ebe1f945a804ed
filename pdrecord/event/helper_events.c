/* The events that are added to those that the user chose, once the attrs of those are settled. */
#include "pdrecord/event/setup.h"

#include <stdlib.h>

#include "common/base/message.h"
#include "common/record/timing.h"
#include "pdrecord/system/proc.h"
#include "pdrecord/system/tracefs.h"

/* One whose records lie as the first event's do, with the user's stack as `kind` records it. */
static struct event *add_with_same_layout(struct event_list *events, const char *name,
					  enum call_graph_kind kind, const struct options *opt)
{
	struct event *event =
	    event_list_add(events, pd_strdup(name), PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	const struct perf_event_attr *first = &events->items->attr;
	struct perf_event_attr *attr = &event->attr;
	struct call_graph graph = opt->call_graph;

	attr->sample_period = attr->sample_id_all = 1;
	attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME | (first->sample_type & PERF_SAMPLE_CPU);
	attr->read_format = first->read_format & ~(uint64_t)PERF_FORMAT_GROUP;
	attr->use_clockid = first->use_clockid;
	attr->clockid = first->clockid;
	graph.kind = kind == CALL_GRAPH_LBR ? CALL_GRAPH_FP : kind;
	event->call_graph = graph;
	graph.dump_size = graph.dump_size ? graph.dump_size : DUMP_FOR_WAITS;
	call_graph_ask(&graph, attr);
	return event;
}

static struct event *add_made_up(struct event_list *events, const char *name, uint64_t id,
				 enum call_graph_kind kind, const struct options *opt)
{
	struct event *event = add_with_same_layout(events, name, kind, opt);

	event->role = ROLE_MADE_UP;
	event->attr.config = PERF_COUNT_SW_BPF_OUTPUT; /* perf leaves a dummy's samples out */
	*PD_PUSH(event->ids) = id;
	return event;
}

static struct event *add_waking(struct event_list *events, enum role role,
				enum call_graph_kind kind, const struct options *opt,
				const struct target *target)
{
	struct event *event = add_with_same_layout(events, WAKING_TRACEPOINT, kind, opt);
	uint64_t id;

	if (!tracefs_id(WAKING_TRACEPOINT, &id))
		pd_fail("--wakers: this kernel has no tracepoint " WAKING_TRACEPOINT);
	event->attr.type = PERF_TYPE_TRACEPOINT;
	event->attr.config = id;
	event->attr.sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN;
	event->attr.exclude_callchain_user |= !kind;
	event->tracepoint = pd_strdup(WAKING_TRACEPOINT);
	event->modes_given = true;
	event->role = role;
	event->is_hidden = event->has_own_ring = true;
	id_set_add_all(&event->cpus, &target->online);
	return event;
}

/* A wakeup is sampled in the waker, who may be anyone.  Only the recorded ones give a stack. */
static void add_wakings(struct event_list *events, const struct options *opt,
			const struct target *target)
{
	char *problem = tracefs_problem();

	if (problem)
		pd_fail("--wakers: %s", problem);
	if (proc_has_own_pids())
		pd_fail("--wakers: the kernel names woken threads by their numbers outside this "
			"container; record from the host");

	struct event *own = add_waking(events, ROLE_OWN_WAKEUPS, opt->call_graph.kind, opt, target);

	own->is_read = opt->runtimes;
	if (own->is_read) /* or waking the remote reader would wake it again */
		event_leave_out_recorder(own);

	own->cgroup = events->items->cgroup ? pd_strdup(events->items->cgroup) : NULL;
	if (target->kind == TARGET_CPUS && !own->cgroup)
		return;

	struct event *all = add_waking(events, ROLE_ALL_WAKEUPS, CALL_GRAPH_NONE, opt, target);

	/* Wakers may end soon after, so their names are followed, if no other event does that. */
	all->cpu_only = true;
	all->attr.comm = all->attr.task = !events->items->on_whole_cpus;
}

void added_events_append(struct event_list *events, const struct options *opt,
			 const struct target *target)
{
	enum call_graph_kind stacks = opt->call_graph.kind;

	if (opt->off_cpu) /* with no frame pointer to follow, any stack must be a dump */
		add_made_up(events, "blocked", PD_BLOCKED_ID, stacks ? CALL_GRAPH_DWARF : stacks,
			    opt);
	if (opt->wakers)
		add_made_up(events, "waker", PD_WAKER_ID, stacks, opt)->attr.sample_type |=
		    PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
	if (opt->wakers)
		add_wakings(events, opt, target);
}
