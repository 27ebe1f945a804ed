/* The CPU time that /proc accounts.  It moves in ticks, so it is good for shares and long spans. */
#pragma once

#include "pdrecord/target/target.h"

struct usage {
	uint64_t user, system; /* nanoseconds */
};

struct process_usage {
	int parent;
	struct usage own, waited; /* the second is of the children that it has waited for */
};

static inline uint64_t usage_total(struct usage usage)
{
	return usage.user + usage.system;
}

struct process_usage usage_of_process(int pid); /* all zeros if there is none */

/* Of its CPUs, without idle time; its threads; or its processes, with their ended children. */
struct usage usage_of_target(const struct target *target);

/* For how long a hypervisor has kept its CPUs from running, in nanoseconds. */
uint64_t usage_steal_time(const struct target *target);
