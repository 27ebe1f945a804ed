#include "pdrecord/system/scheduler.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/clock.h"

void scheduler_ask_priority(void)
{
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) - 10);
}

bool scheduler_ask_real_time(void)
{
	return sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }) == 0;
}

void scheduler_ask_slice(uint64_t nanoseconds)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = { sizeof(attr), SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
		   .runtime = nanoseconds };

	if (sched_getscheduler(0) == SCHED_OTHER)
		syscall(SYS_sched_setattr, 0, &attr, 0);
}

bool scheduler_is_real_time(int32_t tid)
{
	int policy = sched_getscheduler(tid) & ~SCHED_RESET_ON_FORK;

	return policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE;
}

int scheduler_open_totals(void)
{
	return open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
}

/* The file has the time run, the delay and the number of turns; all 0 if they are not kept. */
struct scheduler_totals scheduler_read_totals(int fd)
{
	struct rusage usage = { 0 };
	char text[96] = "", *rest;

	if (pread(fd, text, sizeof(text) - 1, 0) < 0)
		*text = '\0';
	getrusage(RUSAGE_THREAD, &usage);
	strtoull(text, &rest, 10);

	uint64_t delay = strtoull(rest, &rest, 10), turns = strtoull(rest, NULL, 10);

	return (struct scheduler_totals){ (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw),
					  turns ? delay : PD_NEVER };
}
