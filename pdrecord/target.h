/* Where to sample: which CPUs, and which threads. */
#ifndef PDRECORD_TARGET_H
#define PDRECORD_TARGET_H

#include "pdrecord/options.h"

/* CPU numbers or task ids, rising and distinct. */
struct id_set {
	int *items;
	size_t count, capacity;
};

enum target_kind { TARGET_COMMAND, TARGET_PROCESSES, TARGET_CPUS };

struct target {
	enum target_kind kind;
	struct id_set online, cpus; /* all that there are, and those to sample on */
	struct id_set processes;
	struct id_set threads; /* just -1, meaning any, for TARGET_CPUS */
};

/* Exits if a CPU or process does not exist.  TARGET_COMMAND has no threads yet. */
struct target target_of(const struct options *opt);
void target_set_command(struct target *target, int pid);
void target_free(struct target *target);

/* Add the numbers that name entries of a folder, such as /proc; none if it cannot be read. */
void id_set_add_folder(struct id_set *set, const char *path);
void id_set_add_threads(struct id_set *set, int pid);

#endif
