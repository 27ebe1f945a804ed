#include "pdauxdecode/auxtrace/threads.h"

#include <stdlib.h>

#include "pdauxdecode/auxtrace/queues.h"

/* When a CPU has this many switches that its trace has not reached, the older half is dropped. */
enum { SWITCHES_MAX = 1 << 17 };

/* Samples are decoded late, so a tid that has been reused remembers its previous process too. */
struct owner {
	int32_t pid, earlier_pid;
	uint64_t since;
};

void threads_learn_pid(struct threads *threads, int32_t tid, int32_t pid, uint64_t time)
{
	struct owner *owner = pd_map_get(&threads->owners, (uint32_t)tid);

	if (!owner) {
		owner = pd_alloc(1, sizeof(*owner));
		*owner = (struct owner){ pid, pid, time };
		pd_map_set(&threads->owners, (uint32_t)tid, owner);
	} else if (owner->pid != pid && time >= owner->since) {
		*owner = (struct owner){ pid, owner->pid, time };
	} else if (owner->pid != pid) {
		owner->earlier_pid = pid;
	}
}

int32_t threads_pid(const struct threads *threads, int32_t tid, uint64_t time)
{
	const struct owner *owner = pd_map_get(&threads->owners, (uint32_t)tid);

	return !owner ? tid : time >= owner->since ? owner->pid : owner->earlier_pid;
}

static void add_switch(struct threads *threads, int32_t cpu, struct switch_in in)
{
	if (cpu < 0 || cpu >= QUEUES_MAX)
		return;
	while (threads->cpus.count <= (size_t)cpu)
		*PD_PUSH(threads->cpus) = (struct switch_log){ 0 };

	struct switch_log *log = &threads->cpus.items[cpu];

	if (log->all.count == SWITCHES_MAX && log->current <= SWITCHES_MAX / 2)
		log->current = SWITCHES_MAX / 2 + 1;
	if (log->current > log->all.count / 2) {
		log->all.count -= log->current;
		memmove(log->all.items, log->all.items + log->current, log->all.count * sizeof(in));
		log->current = 0;
	}
	if (log->all.count && log->all.items[log->all.count - 1].since > in.since)
		in.since = log->all.items[log->all.count - 1].since;
	*PD_PUSH(log->all) = in;
}

/*
 * A thread that switches out keeps the CPU until another is known, since it is still being traced.
 */
void threads_learn_switch(struct threads *threads, const struct pd_record *rec,
			  const struct pd_sample *trailer)
{
	bool out = rec->misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool in_body = rec->type == PERF_RECORD_ITRACE_START ||
		       (rec->type == PERF_RECORD_SWITCH_CPU_WIDE && out);
	bool in_trailer =
	    (rec->type == PERF_RECORD_SWITCH || rec->type == PERF_RECORD_SWITCH_CPU_WIDE) && !out;
	struct pd_cursor body = pd_body(rec);
	struct switch_in in = { trailer->time, trailer->pid, trailer->tid };

	if (in_body) {
		in.pid = (int32_t)pd_u32(&body);
		in.tid = (int32_t)pd_u32(&body);
	}
	if (in_body || in_trailer)
		add_switch(threads, trailer->cpu, in);
}

struct switch_in threads_running(struct threads *threads, int32_t cpu, uint64_t time)
{
	const struct switch_in nobody = { 0, -1, -1 };

	if ((size_t)cpu >= threads->cpus.count || !threads->cpus.items[cpu].all.count)
		return nobody;

	struct switch_log *log = &threads->cpus.items[cpu];
	const struct switch_in *all = log->all.items;

	while (log->current + 1 < log->all.count && all[log->current + 1].since <= time)
		log->current++;
	return all[log->current].since > time ? nobody : all[log->current];
}

/* The index of the first switch after that time, from the current one on. */
static size_t first_after(const struct switch_log *log, uint64_t time)
{
	size_t low = log->current;

	for (size_t high = log->all.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (log->all.items[middle].since <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool threads_ran_undecoded(const struct threads *threads, int32_t tid, uint64_t after,
			   uint64_t before)
{
	for (size_t cpu = 0; after < before && cpu < threads->cpus.count; cpu++) {
		const struct switch_log *log = &threads->cpus.items[cpu];

		for (size_t n = first_after(log, after);
		     n < log->all.count && log->all.items[n].since < before; n++)
			if (log->all.items[n].tid == tid)
				return true;
	}
	return false;
}

void threads_free(struct threads *threads)
{
	for (size_t n = 0; n < threads->cpus.count; n++)
		free(threads->cpus.items[n].all.items);
	free(threads->cpus.items);
	pd_map_free(&threads->owners, free);
}
