/*
 * A family is such a child with all its descendants.  Its time is the sum of its living members'
 * own and of what they have waited for, so members may come and go between two looks.  A look
 * reads all of /proc, so the pauses between them double.
 */
#include "pdrecord/target/children.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/message.h"
#include "pdrecord/target/usage.h"

enum { FIRST_LOOK = 100 * PD_MILLISECOND, DEPTH_MAX = 256 };
enum { TIME_MIN = 30 * PD_MILLISECOND, PERCENT_MIN = 10 };

struct process_list {
	struct id_set pids;
	struct process_usage *processes; /* in the same order */
};

struct cpu_times {
	uint64_t first, last, now;
};

struct children {
	const struct target *target;
	struct id_set heads;	  /* of the targets and of the families */
	struct cpu_times *usages; /* in the same order */
	uint64_t next_look;
};

static struct process_list process_list_take(void)
{
	struct process_list all = { 0 };

	id_set_add_folder(&all.pids, "/proc");
	all.processes = pd_alloc(all.pids.count + 1, sizeof(*all.processes));
	for (size_t i = 0; i < all.pids.count; i++)
		all.processes[i] = usage_of_process(all.pids.items[i]);
	return all;
}

static void process_list_free(struct process_list *all)
{
	free(all->pids.items);
	free(all->processes);
}

/* The nearest of pid and its ancestors that is among heads, or 0.  Our own work is nobody's. */
static int head_of(const struct process_list *all, const struct id_set *heads, int pid, int self)
{
	for (int depth = 0; depth < DEPTH_MAX && pid != self && id_set_has(&all->pids, pid);
	     depth++) {
		if (id_set_has(heads, pid))
			return pid;
		pid = all->processes[id_set_place(&all->pids, pid)].parent;
	}
	return 0;
}

static void add_up(struct children *c, const struct process_list *all)
{
	int self = getpid();

	for (size_t i = 0; i < all->pids.count; i++) {
		int pid = all->pids.items[i], head = head_of(all, &c->heads, pid, self);
		bool sampled = id_set_has(&c->target->processes, head);

		if (!head)
			continue;
		/* What a target has waited for may be a family. */
		c->usages[id_set_place(&c->heads, head)].now +=
		    usage_total(all->processes[i].own) +
		    (sampled && pid == head ? 0 : usage_total(all->processes[i].waited));
	}
	for (struct cpu_times *u = c->usages; u < c->usages + c->heads.count; u++) {
		u->last = u->now > u->last ? u->now : u->last;
		u->now = 0;
	}
}

static void look(struct children *c)
{
	struct process_list all = process_list_take();

	add_up(c, &all);
	process_list_free(&all);
}

struct children *children_find(const struct target *target, const struct options *opt)
{
	if (!opt->pids.count || opt->no_inherit || opt->descendants)
		return NULL;

	struct process_list all = process_list_take();
	struct id_set heads = { 0 };
	struct children *c = NULL;

	for (size_t i = 0; i < all.pids.count; i++)
		if (id_set_has(&target->processes, all.processes[i].parent) &&
		    !id_set_has(&target->processes, all.pids.items[i]) &&
		    all.pids.items[i] != getpid())
			id_set_add(&heads, all.pids.items[i]);
	if (heads.count) {
		id_set_add_all(&heads, &target->processes);
		c = pd_alloc(1, sizeof(*c));
		*c = (struct children){ .target = target,
					.heads = heads,
					.usages = pd_alloc(heads.count, sizeof(struct cpu_times)),
					.next_look = FIRST_LOOK };
		add_up(c, &all);
		for (size_t i = 0; i < heads.count; i++)
			c->usages[i].first = c->usages[i].last;
	}
	process_list_free(&all);
	return c;
}

void children_watch(struct children *c, uint64_t elapsed)
{
	if (c && elapsed >= c->next_look) {
		c->next_look = 2 * elapsed;
		look(c);
	}
}

void children_finish(struct children *c)
{
	uint64_t missed = 0, total = 0;

	if (!c)
		return;
	look(c);
	for (size_t i = 0; i < c->heads.count; i++) {
		uint64_t used = c->usages[i].last - c->usages[i].first;

		total += used;
		missed += id_set_has(&c->target->processes, c->heads.items[i]) ? 0 : used;
	}
	if (missed >= TIME_MIN && 100 * missed >= PERCENT_MIN * total)
		pd_warn("-p leaves out the children that were already running, and they used %d%% "
			"of the CPU time; add --descendants",
			(int)(100 * missed / total));
	free(c->heads.items);
	free(c->usages);
	free(c);
}
