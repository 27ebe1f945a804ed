#include "pdrecord/target/usage.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "pdrecord/system/machine.h"
#include "pdrecord/system/proc.h"

/* The columns of /proc/stat. */
enum {
	CPU_USER,
	CPU_NICE,
	CPU_SYSTEM,
	CPU_IDLE,
	CPU_IOWAIT,
	CPU_IRQ,
	CPU_SOFTIRQ,
	CPU_STEAL,
	CPU_FIELDS,
};

struct cpu_ticks {
	uint64_t of[CPU_FIELDS];
};

static uint64_t time_of(uint64_t ticks)
{
	return ticks * (PD_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

static struct usage of_ticks(uint64_t user, uint64_t system)
{
	return (struct usage){ time_of(user), time_of(system) };
}

static void add(struct usage *sum, struct usage more)
{
	sum->user += more.user;
	sum->system += more.system;
}

static struct process_usage usage_of_task(int pid, int tid)
{
	struct proc_stat stat = proc_stat_of(pid, tid);
	const uint64_t *fields = stat.fields;

	return (struct process_usage){ (int)fields[PROC_PARENT],
				       of_ticks(fields[PROC_USER_TIME], fields[PROC_SYSTEM_TIME]),
				       of_ticks(fields[PROC_WAITED_USER_TIME],
						fields[PROC_WAITED_SYSTEM_TIME]) };
}

struct process_usage usage_of_process(int pid)
{
	return usage_of_task(pid, 0);
}

static struct cpu_ticks ticks_of_cpus(const struct id_set *cpus)
{
	FILE *file = machine_open("/proc/stat");
	struct cpu_ticks sum = { 0 };
	char line[256], *at;

	while (file && fgets(line, sizeof(line), file) && strncmp(line, "cpu", 3) == 0) {
		if (!isdigit((unsigned char)line[3]) ||
		    !id_set_has(cpus, (int)strtol(line + 3, &at, 10)))
			continue;
		for (size_t n = 0; n < CPU_FIELDS; n++)
			sum.of[n] += strtoull(at, &at, 10);
	}
	if (file)
		fclose(file);
	return sum;
}

static struct usage usage_of_cpus(const struct id_set *cpus)
{
	struct cpu_ticks ticks = ticks_of_cpus(cpus);

	return of_ticks(ticks.of[CPU_USER] + ticks.of[CPU_NICE],
			ticks.of[CPU_SYSTEM] + ticks.of[CPU_IRQ] + ticks.of[CPU_SOFTIRQ]);
}

uint64_t usage_steal_time(const struct target *target)
{
	return time_of(ticks_of_cpus(&target->cpus).of[CPU_STEAL]);
}

static uint64_t of_timeval(struct timeval time)
{
	return (uint64_t)time.tv_sec * PD_SECOND + (uint64_t)time.tv_usec * PD_MICROSECOND;
}

struct usage usage_of_target(const struct target *target)
{
	struct usage sum = { 0 };
	struct rusage ended;

	if (target->kind == TARGET_CPUS)
		return usage_of_cpus(&target->cpus);
	if (target->kind == TARGET_COMMAND && getrusage(RUSAGE_CHILDREN, &ended) == 0)
		sum = (struct usage){ of_timeval(ended.ru_utime), of_timeval(ended.ru_stime) };
	for (size_t i = 0; target->kind == TARGET_THREADS && i < target->threads.count; i++)
		add(&sum, usage_of_task(target->threads.items[i], target->threads.items[i]).own);
	for (size_t i = 0; target->kind != TARGET_THREADS && i < target->processes.count; i++) {
		struct process_usage process = usage_of_process(target->processes.items[i]);

		add(&sum, process.own);
		add(&sum, process.waited);
	}
	return sum;
}
