#include "pdrecord/target/target.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/message.h"
#include "pdrecord/system/machine.h"
#include "pdrecord/target/cgroup.h"

#include "pdrecord/system/proc.h"
#include "pdrecord/system/user.h"

#define ONLINE_PATH "/sys/devices/system/cpu/online"

/* The kernel makes this folder anew whenever a CPU comes online.  0 if there is none. */
static uint64_t cpu_inode(int cpu)
{
	char *name = pd_format("/sys/devices/system/cpu/cpu%d/topology", cpu);
	char *path = machine_path(name);
	struct stat status;
	uint64_t inode = stat(path, &status) == 0 ? status.st_ino : 0;

	free(path);
	free(name);
	return inode;
}

static void choose_cpus(struct target *target, const char *wanted)
{
	char *online = machine_line(ONLINE_PATH);

	if (!online)
		online = pd_format("0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
	if (!id_set_add_cpus(&target->online, online))
		pd_fail("cannot understand the kernel's list of online CPUs, \"%s\"", online);
	if (!id_set_add_cpus(&target->cpus, wanted ? wanted : online))
		pd_misuse("-C %s: expected CPU numbers and ranges, such as 0,2-3", wanted);
	for (size_t i = 0; i < target->cpus.count; i++)
		if (!id_set_has(&target->online, target->cpus.items[i]))
			pd_misuse("-C %s: CPU %d is not online; choose from %s", wanted,
				  target->cpus.items[i], online);
	target->cpu_inodes = pd_alloc(target->cpus.count, sizeof(*target->cpu_inodes));
	for (size_t i = 0; i < target->cpus.count; i++)
		target->cpu_inodes[i] = cpu_inode(target->cpus.items[i]);
	free(online);
}

int target_returned_cpu(const struct target *target)
{
	for (size_t i = 0; i < target->cpus.count; i++) {
		uint64_t inode = cpu_inode(target->cpus.items[i]);

		if (inode && inode != target->cpu_inodes[i])
			return target->cpus.items[i];
	}
	return -1;
}

int target_new_cpu(const struct target *target)
{
	char *online = machine_line(ONLINE_PATH);
	struct id_set cpus = { 0 };
	int found = -1;

	id_set_add_cpus(&cpus, online ? online : "");
	for (size_t i = 0; i < cpus.count && found < 0; i++)
		if (!id_set_has(&target->online, cpus.items[i]))
			found = cpus.items[i];
	free(cpus.items);
	free(online);
	return found;
}

int target_process_of(int tid)
{
	int64_t pid = proc_status(tid, "Tgid:");

	return pid < 0 ? 0 : (int)pid;
}

bool target_thread_has_run(int tid)
{
	return proc_status(tid, "voluntary_ctxt_switches:") ||
	       proc_status(tid, "nonvoluntary_ctxt_switches:");
}

bool target_thread_sleeps(int tid)
{
	char state = proc_stat_of(tid, tid).state;

	return state && strchr("SDTt", state) && proc_status(tid, "VmSize:") > 0;
}

static void add_tasks(struct target *target, const char *flag, const char *list)
{
	char *copy = pd_strdup(list), *rest = copy;

	for (const char *word; (word = strsep(&rest, ","));) {
		int tid = (int)pd_parse_number(flag, word, 1, INT32_MAX);
		int pid = target_process_of(tid);

		if (!pid)
			pd_fail("%s %s: there is no such %s", flag, word,
				target->kind == TARGET_THREADS ? "thread" : "process");
		id_set_add(&target->processes, pid);
		if (target->kind == TARGET_THREADS)
			id_set_add(&target->threads, tid);
	}
	free(copy);
}

static uid_t user_named(const char *name)
{
	const struct passwd *entry = user_find(name);

	if (entry)
		return entry->pw_uid;
	if (!isdigit((unsigned char)*name))
		pd_fail("-u %s: there is no such user; a number will do too", name);
	return (uid_t)pd_parse_number("-u", name, 0, UINT32_MAX - 1);
}

/* All but ourselves, whose samples would only cause more. */
static void add_processes_of_user(struct target *target)
{
	struct id_set all = { 0 };

	id_set_add_folder(&all, "/proc");
	for (size_t i = 0; i < all.count; i++) {
		int pid = all.items[i];

		if (pid != getpid() && !id_set_has(&target->processes, pid) &&
		    proc_status(pid, "Uid:") == target->user)
			id_set_add(&target->processes, pid);
	}
	free(all.items);
}

/* A child's number may be below its parent's. */
static void add_descendants(struct target *target)
{
	struct id_set all = { 0 };

	id_set_add_folder(&all, "/proc");

	int *parents = pd_alloc(all.count + 1, sizeof(*parents));

	for (size_t i = 0; i < all.count; i++)
		parents[i] =
		    all.items[i] == getpid() ? -1 : (int)proc_status(all.items[i], "PPid:");
	for (size_t before = 0; before != target->processes.count;) {
		before = target->processes.count;
		for (size_t i = 0; i < all.count; i++)
			if (id_set_has(&target->processes, parents[i]))
				id_set_add(&target->processes, all.items[i]);
	}
	free(parents);
	free(all.items);
}

struct id_set target_rescan(struct target *target)
{
	struct id_set now = { 0 }, fresh = { 0 };

	if (target->kind != TARGET_PROCESSES)
		return fresh;
	if (target->by_user)
		add_processes_of_user(target);
	if (target->descends)
		add_descendants(target);
	for (size_t i = 0; i < target->processes.count; i++)
		id_set_add_threads(&now, target->processes.items[i]);
	for (size_t i = 0; i < now.count; i++)
		if (!id_set_has(&target->threads, now.items[i]))
			id_set_add(&fresh, now.items[i]);
	id_set_add_all(&target->threads, &fresh);
	free(now.items);
	return fresh;
}

struct target target_of(const struct options *opt)
{
	struct target target = { .kind = opt->cpu_wide			? TARGET_CPUS
					 : opt->tids.count		? TARGET_THREADS
					 : opt->pids.count || opt->user ? TARGET_PROCESSES
									: TARGET_COMMAND };

	target.descends = opt->descendants;
	choose_cpus(&target, opt->cpus);
	for (size_t i = 0; i < opt->pids.count; i++)
		add_tasks(&target, "-p", opt->pids.items[i]);
	for (size_t i = 0; i < opt->tids.count; i++)
		add_tasks(&target, "-t", opt->tids.items[i]);
	if (opt->user) {
		target.by_user = true;
		target.user = user_named(opt->user);
	}
	free(target_rescan(&target).items);
	if (opt->user && !target.threads.count)
		pd_fail("-u %s: that user has no processes", opt->user);
	if (opt->cpu_wide)
		id_set_add(&target.threads, -1);
	return target;
}

struct id_set target_list_threads(const struct target *target, const char *cgroup)
{
	struct id_set threads = { 0 }, everyone = { 0 };
	const struct id_set *processes =
	    target->kind == TARGET_CPUS ? &everyone : &target->processes;

	if (cgroup)
		cgroup_add_threads(&threads, cgroup);
	else if (target->kind == TARGET_THREADS)
		id_set_add_all(&threads, &target->threads);
	else if (target->kind == TARGET_CPUS)
		id_set_add_folder(&everyone, "/proc");
	for (size_t i = 0; target->kind != TARGET_THREADS && i < processes->count; i++)
		id_set_add_threads(&threads, processes->items[i]);
	free(everyone.items);
	return threads;
}

void target_set_command(struct target *target, int pid)
{
	id_set_add(&target->processes, pid);
	id_set_add(&target->threads, pid);
}

/* A process lives on after its main thread, which is a zombie meanwhile. */
bool target_is_alive(const struct target *target)
{
	bool whole = target->kind == TARGET_PROCESSES;
	const struct id_set *tasks = whole ? &target->processes : &target->threads;

	for (size_t i = 0; i < tasks->count; i++)
		if (proc_thread_lives(tasks->items[i]) ||
		    (whole && proc_status(tasks->items[i], "Threads:") > 1))
			return true;
	return false;
}

void target_free(struct target *target)
{
	free(target->online.items);
	free(target->cpu_inodes);
	free(target->cpus.items);
	free(target->processes.items);
	free(target->threads.items);
}
