/* Event syntax, and the attrs that the options ask for.  Nothing here calls the kernel. */
#ifndef PDRECORD_EVENT_H
#define PDRECORD_EVENT_H

#include <linux/perf_event.h>

#include "pdrecord/target.h"

enum {
	ATTR_SIZE = PERF_ATTR_SIZE_VER7, /* perf 6.1 refuses a file with larger attrs */
	FORMAT_LOST = 1 << 4,		 /* PERF_FORMAT_LOST, which older headers lack */
};

struct event {
	struct perf_event_attr attr;
	char *base_name;	   /* without modifiers */
	bool modes_given;	   /* by :u or :k, so they must not be changed */
	size_t leader;		   /* the index of its group's first event; its own if alone */
	const struct id_set *cpus; /* where it opens; lent by the target */
	PD_ARRAY(uint64_t) ids;	   /* the kernel's, once it is open */
};

/* The members of a group follow their leader. */
struct event_list {
	struct event *items;
	size_t count, capacity;
};

struct event_list event_list_of(const struct options *opt, const struct target *target);
void event_list_free(struct event_list *events);
bool event_list_samples_kernel(const struct event_list *events);

/* Such as "cpu-clock:u": what the attr says now.  The caller frees it. */
char *event_name(const struct event *event);

#endif
