#include "pdrecord/target/usage.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "pdrecord/system/proc.h"

enum { CPU_USER, CPU_NICE, CPU_SYSTEM, CPU_IDLE, CPU_IOWAIT, CPU_IRQ, CPU_SOFTIRQ, CPU_FIELDS };

static struct usage of_ticks(uint64_t user, uint64_t system)
{
	uint64_t tick = PD_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);

	return (struct usage){ user * tick, system * tick };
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

static struct usage usage_of_cpus(const struct id_set *cpus)
{
	FILE *file = fopen("/proc/stat", "re");
	struct usage sum = { 0 };
	char line[256], *at;

	while (file && fgets(line, sizeof(line), file) && strncmp(line, "cpu", 3) == 0) {
		uint64_t ticks[CPU_FIELDS];

		if (!isdigit((unsigned char)line[3]) ||
		    !id_set_has(cpus, (int)strtol(line + 3, &at, 10)))
			continue;
		for (size_t n = 0; n < CPU_FIELDS; n++)
			ticks[n] = strtoull(at, &at, 10);
		add(&sum, of_ticks(ticks[CPU_USER] + ticks[CPU_NICE],
				   ticks[CPU_SYSTEM] + ticks[CPU_IRQ] + ticks[CPU_SOFTIRQ]));
	}
	if (file)
		fclose(file);
	return sum;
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
