#include "pdrecord/target.h"

#include <ctype.h>
#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/message.h"
#include "pdrecord/machine.h"

enum { CPU_MAX = 65535 };

/* Ids mostly come in rising order, so the search starts from the end. */
static size_t id_set_place(const struct id_set *set, int id)
{
	size_t at = set->count;

	while (at && set->items[at - 1] >= id)
		at--;
	return at;
}

static bool id_set_has(const struct id_set *set, int id)
{
	size_t at = id_set_place(set, id);

	return at < set->count && set->items[at] == id;
}

static void id_set_add(struct id_set *set, int id)
{
	size_t at = id_set_place(set, id);

	if (id_set_has(set, id))
		return;
	(void)PD_PUSH(*set);
	memmove(set->items + at + 1, set->items + at, (set->count - 1 - at) * sizeof(int));
	set->items[at] = id;
}

void id_set_add_folder(struct id_set *set, const char *path)
{
	DIR *folder = opendir(path);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (isdigit((unsigned char)entry->d_name[0]))
			id_set_add(set, (int)strtol(entry->d_name, NULL, 10));
	closedir(folder);
}

void id_set_add_threads(struct id_set *set, int pid)
{
	char *path = pd_format("/proc/%d/task", pid);

	id_set_add_folder(set, path);
	free(path);
}

/* Parse a list such as "0,2-3". */
static bool add_cpus(struct id_set *set, const char *text)
{
	for (char *end; isdigit((unsigned char)*text); text = end + 1) {
		long first = strtol(text, &end, 10), last = first;

		if (*end == '-' && isdigit((unsigned char)end[1]))
			last = strtol(end + 1, &end, 10);
		if (first > last || last > CPU_MAX)
			return false;
		while (first <= last)
			id_set_add(set, (int)first++);
		if (*end != ',')
			return !*end;
	}
	return false;
}

static void choose_cpus(struct target *target, const char *wanted)
{
	char *online = machine_line("/sys/devices/system/cpu/online");

	if (!online)
		online = pd_format("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
	if (!add_cpus(&target->online, online))
		pd_fail("cannot understand the kernel's list of online CPUs, \"%s\"", online);
	if (!add_cpus(&target->cpus, wanted ? wanted : online))
		pd_misuse("-C %s: expected CPU numbers and ranges, such as 0,2-3", wanted);
	for (size_t i = 0; i < target->cpus.count; i++)
		if (!id_set_has(&target->online, target->cpus.items[i]))
			pd_misuse("-C %s: CPU %d is not online; choose from %s", wanted,
				  target->cpus.items[i], online);
	free(online);
}

/* The process that a task belongs to, or 0 if there is no such task. */
static int process_of(int tid)
{
	char *path = pd_format("/proc/%d/status", tid);
	FILE *file = fopen(path, "re");
	char line[256];
	int pid = 0;

	free(path);
	if (!file)
		return 0;
	while (!pid && fgets(line, sizeof(line), file))
		if (strncmp(line, "Tgid:", 5) == 0)
			pid = (int)strtol(line + 5, NULL, 10);
	fclose(file);
	return pid;
}

static void add_processes(struct target *target, const char *list)
{
	char *copy = pd_strdup(list), *rest = copy;

	for (const char *word; (word = strsep(&rest, ","));) {
		int pid = process_of((int)pd_parse_number("-p", word, 1, INT32_MAX));

		if (!pid)
			pd_fail("-p %s: there is no such process", word);
		id_set_add(&target->processes, pid);
		id_set_add_threads(&target->threads, pid);
	}
	free(copy);
}

struct target target_of(const struct options *opt)
{
	struct target target = { .kind = opt->pids.count ? TARGET_PROCESSES : TARGET_COMMAND };

	choose_cpus(&target, opt->cpus);
	for (size_t i = 0; i < opt->pids.count; i++)
		add_processes(&target, opt->pids.items[i]);
	if (opt->cpu_wide) {
		target.kind = TARGET_CPUS;
		id_set_add(&target.threads, -1);
	}
	return target;
}

void target_set_command(struct target *target, int pid)
{
	id_set_add(&target->processes, pid);
	id_set_add(&target->threads, pid);
}

void target_free(struct target *target)
{
	free(target->online.items);
	free(target->cpus.items);
	free(target->processes.items);
	free(target->threads.items);
}
