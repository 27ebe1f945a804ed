/* The events of a recording. */
#pragma once

#include <linux/perf_event.h>

#include "common/base/memory.h"
#include "common/record/sample.h"
#include "pdrecord/filter/filter.h"
#include "pdrecord/syntax/call_graph.h"
#include "pdrecord/system/id_set.h"

enum {
	ATTR_SIZE = PERF_ATTR_SIZE_VER7, /* perf 6.1 refuses a file with larger attrs */
	MODIFIERS_MAX = 15,
};

/* What an event is there for. */
enum role {
	ROLE_USER,
	ROLE_TRACKER,	     /* the side-band records; it runs from the start to the end */
	ROLE_SWITCH_RECORDS, /* where neither the first event nor the tracker can have them */
	ROLE_SWITCH_SAMPLES, /* those that --off-cpu takes as a thread leaves */
	ROLE_MADE_UP,	     /* it is never opened, as we write its samples ourselves */
	ROLE_OWN_WAKEUPS,    /* of --wakers, by the recorded threads, with their stacks */
	ROLE_ALL_WAKEUPS,    /* likewise, by anyone */
};

/* It owns all that it points to. */
struct event {
	struct perf_event_attr attr;
	char *base_name;		       /* without modifiers */
	char modifiers[2 * MODIFIERS_MAX + 2]; /* its own, its group's, and a fallback's */
	char *label;			       /* from name=, or NULL */
	char *tracepoint;		       /* "SYSTEM:EVENT", or NULL */
	char *unit;			       /* of its count times scale, or NULL */
	double scale;			       /* 0 if there is none */

	size_t index;	  /* its place in the list, once that is complete */
	size_t leader;	  /* the index of its group's first event; its own if alone */
	char *group_name; /* a leader's, or NULL */

	/* Where it opens.  Until event_list_of() has seen the target, empty means anywhere. */
	struct id_set cpus;
	bool cpu_only;	    /* its PMU knows no tasks, as a memory controller's */
	bool on_whole_cpus; /* though tasks were chosen; only their records are kept */
	bool one_core_type; /* of several */
	char *cgroup;	    /* the folder, or NULL */

	bool modes_given; /* by :u, :k or :h, so they must not be changed */
	bool precise_max, sample_read, no_inherit, has_aux;
	enum role role;
	bool is_hidden;	    /* the stream does not declare it */
	bool tells_time;    /* its samples are to explain the CPU time */
	bool is_read;	    /* its samples wake the remote reader */
	bool has_own_ring;  /* for that, or so that a flood of them crowds nothing else out */
	bool rate_may_vary; /* it is the low one that pdrecord chooses for whole stacks */
	uint64_t thinning;  /* one sample in so many is kept; 0 for all */
	bool is_uprobe;	    /* one of -e has what was typed as its tracepoint, until it is made */
	bool is_call;	    /* an entry or an end, of --calls or --syscalls */
	bool ends_call;
	bool is_disabled;	 /* switched off by -D or --control */
	bool is_duty_cycled_off; /* likewise, between the windows of its duty cycle */
	bool own_call_graph;	 /* from its terms */
	struct call_graph call_graph;
	char *kernel_filter; /* or NULL */
	struct filter filter;

	PD_ARRAY(uint64_t) ids; /* the kernel's, once it is open */
};

/* The members of a group follow their leader. */
struct event_list {
	struct event *items;
	size_t count, capacity;
	struct registry *registry; /* of their probes, or NULL */
};

/* Append an event that stands alone.  Takes over name. */
struct event *event_list_add(struct event_list *events, char *name, uint32_t type, uint64_t config);

void event_list_truncate(struct event_list *events, size_t count);
void event_list_free(struct event_list *events);
size_t event_list_group_end(const struct event_list *events, size_t leader);
/* Those that the stream declares, lent.  The others come last. */
struct event_list event_list_declared(const struct event_list *events);

struct event *event_list_find(const struct event_list *events, enum role role);	      /* or NULL */
const struct event *event_list_made_up(const struct event_list *events, uint64_t id); /* likewise */

bool event_list_samples_kernel(const struct event_list *events);
bool event_list_inherits_probes(const struct event_list *events);

void event_add_kernel_filter(struct event *event, const char *text); /* to any that it has */

/* Filter out the samples whose field `comm` is our name, which covers threads yet to start. */
void event_leave_out_recorder(struct event *event);

/* Such as "cpu-clock:u".  The caller frees it. */
char *event_name(const struct event *event);

/* Whether it has a rate or a period, rather than a sample each time, which may come in floods. */
bool event_is_spaced(const struct event *event);
uint64_t event_frequency(const struct event *event); /* samples a second; 0 if it is not known */
bool event_follows_tasks(const struct event *event); /* it is opened on each of the target's */
bool event_counts_losses(const struct event *event); /* the kernel does, from Linux 6.0 */
bool event_losses_matter(const struct event *event); /* they are the stream's */

bool event_is_dummy(const struct event *event);
bool event_takes_counter(const struct event *event); /* one of a PMU's few */
