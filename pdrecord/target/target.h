/* Where to sample: which CPUs, and which threads. */
#pragma once

#include <sys/types.h>

#include "pdrecord/options.h"
#include "pdrecord/system/id_set.h"

enum target_kind { TARGET_COMMAND, TARGET_PROCESSES, TARGET_THREADS, TARGET_CPUS };

struct target {
	enum target_kind kind;
	struct id_set online, cpus; /* all that there are, and those to sample on */
	uint64_t *cpu_inodes;	    /* for each of `cpus`; it changes as the CPU goes offline */
	struct id_set processes;
	struct id_set threads; /* just -1, meaning any, for TARGET_CPUS */
	bool by_user;	       /* the processes are all those of: */
	uid_t user;
	bool descends; /* the children of its processes are its processes too */
};

/* Exits if a CPU, task or user does not exist.  TARGET_COMMAND has no threads yet. */
struct target target_of(const struct options *opt);
void target_set_command(struct target *target, int pid);

/* Look for threads that have begun since the last look.  Adds them, and gives them too. */
struct id_set target_rescan(struct target *target);

int target_new_cpu(const struct target *target);      /* one that has come online since, or -1 */
int target_returned_cpu(const struct target *target); /* one that has been offline since, or -1 */

bool target_is_alive(const struct target *target); /* whether any of its tasks is */
void target_free(struct target *target);

/* Those that it has now, as far as they do not descend from others.  cgroup is -G's, or NULL. */
struct id_set target_list_threads(const struct target *target, const char *cgroup);

bool target_thread_sleeps(int tid);  /* and is not one of the kernel's own */
bool target_thread_has_run(int tid); /* whether it has had a CPU and left it, or has ended */

/* The process that a task belongs to, or 0 if there is no such task. */
int target_process_of(int tid);
