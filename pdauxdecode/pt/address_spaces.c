/*
 * Every mmap, fork and exec goes into one log.  The log is applied in time order, and each change
 * keeps the set of mappings that it leaves its process with.  Sets share their nodes, so a fork
 * copies nothing and any earlier time can still be looked up.  Records from different CPUs come
 * out of order, so a late one first undoes the changes that are newer than it.
 */
#include "pdauxdecode/pt/address_spaces.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

struct change {
	enum { CHANGE_MMAP, CHANGE_FORK, CHANGE_EXEC } type;
	int32_t pid, parent;
	uint64_t time, serial; /* the input's order breaks ties */
	struct mapping mapping;

	/* These are set when the change is applied. */
	uint32_t set;	     /* each of its items is 1 + the index of a change in the log */
	uint64_t generation; /* the serial of the process's last fork or exec, or 0 */
	size_t nodes_before; /* how many nodes all the sets had until then */
};

struct process {
	PD_ARRAY(size_t) changes; /* the indexes of those that are applied */
};

static struct process *process_of(struct address_spaces *spaces, int32_t pid)
{
	struct process *p = pd_map_get(&spaces->processes, (uint32_t)pid);

	if (!p) {
		p = pd_alloc(1, sizeof(*p));
		pd_map_set(&spaces->processes, (uint32_t)pid, p);
	}
	return p;
}

/* The last of p's first count changes.  For a count of 0, it is one that leaves nothing mapped. */
static const struct change *last_of(const struct address_spaces *spaces, const struct process *p,
				    size_t count)
{
	static const struct change none = { .set = RANGE_SET_EMPTY };

	return count ? &spaces->log.items[p->changes.items[count - 1]] : &none;
}

static const struct change *latest(struct address_spaces *spaces, int32_t pid)
{
	const struct process *p = process_of(spaces, pid);

	return last_of(spaces, p, p->changes.count);
}

static void add_change(struct address_spaces *spaces, struct change change)
{
	while (spaces->applied && spaces->log.items[spaces->applied - 1].time > change.time) {
		const struct change *undone = &spaces->log.items[--spaces->applied];

		process_of(spaces, undone->pid)->changes.count--;
		spaces->sets.nodes.count = undone->nodes_before;
	}
	change.serial = spaces->log.count + 1;
	*PD_PUSH(spaces->log) = change;
}

static void add_mapping(struct address_spaces *spaces, const struct pd_mmap *m, uint64_t time)
{
	if (m->pid == -1)
		files_learn_kernel(&spaces->files, m->filename, &m->build_id);
	if (m->pid <= 0 || !(m->prot & PROT_EXEC))
		return;

	struct code_file *file =
	    pd_mmap_is_anonymous(m) ? NULL : files_learn(&spaces->files, m, time);
	struct mapping mapping = { m->start, MIN(m->len, UINT64_MAX - m->start), m->pgoff, time,
				   file };

	add_change(spaces,
		   (struct change){ CHANGE_MMAP, m->pid, .time = time, .mapping = mapping });
}

void spaces_learn(struct address_spaces *spaces, const struct pd_record *rec, uint64_t time)
{
	struct pd_mmap mmap;
	struct pd_comm comm;
	struct pd_task task;

	if ((rec->type == PERF_RECORD_MMAP || rec->type == PERF_RECORD_MMAP2) &&
	    pd_parse_mmap(rec, &mmap))
		add_mapping(spaces, &mmap, time);
	else if (rec->type == PERF_RECORD_COMM && rec->misc & PERF_RECORD_MISC_COMM_EXEC &&
		 pd_parse_comm(rec, &comm))
		add_change(spaces, (struct change){ CHANGE_EXEC, comm.pid, .time = time });
	else if (rec->type == PERF_RECORD_FORK && pd_parse_task(rec, &task) &&
		 task.pid != task.ppid)
		add_change(spaces,
			   (struct change){ rec->misc & PERF_RECORD_MISC_FORK_EXEC ? CHANGE_EXEC
										   : CHANGE_FORK,
					    task.pid, task.ppid, .time = time });
}

static void apply_next(struct address_spaces *spaces)
{
	struct change *c = &spaces->log.items[spaces->applied];
	const struct change *before = latest(spaces, c->type == CHANGE_FORK ? c->parent : c->pid);
	struct process *p = process_of(spaces, c->pid);

	*PD_PUSH(p->changes) = spaces->applied++;
	c->nodes_before = spaces->sets.nodes.count;
	c->generation = c->type == CHANGE_MMAP ? before->generation : c->serial;
	c->set = c->type == CHANGE_EXEC ? RANGE_SET_EMPTY : before->set;
	if (c->type == CHANGE_MMAP)
		c->set = range_set_put(&spaces->sets, c->set,
				       (struct range){ c->mapping.start,
						       c->mapping.start + c->mapping.size,
						       (uint32_t)spaces->applied });
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return a->time != b->time ? PD_COMPARE(a->time, b->time) : PD_COMPARE(a->serial, b->serial);
}

static void apply_all(struct address_spaces *spaces)
{
	if (spaces->applied < spaces->log.count)
		qsort(spaces->log.items + spaces->applied, spaces->log.count - spaces->applied,
		      sizeof(struct change), compare_changes);
	while (spaces->applied < spaces->log.count)
		apply_next(spaces);
}

/* How many changes p had had by that time. */
static size_t count_until(const struct address_spaces *spaces, const struct process *p,
			  uint64_t time)
{
	size_t low = 0;

	for (size_t high = p->changes.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (last_of(spaces, p, middle + 1)->time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * The first mapping of address after p's first count changes, and before its next fork or exec.
 * Bisection works because nothing is ever unmapped.
 */
static struct range find_later(const struct address_spaces *spaces, const struct process *p,
			       size_t count, uint64_t address)
{
	uint64_t generation = last_of(spaces, p, count)->generation;
	struct range found = { 0 };

	for (size_t low = count, high = p->changes.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		const struct change *c = last_of(spaces, p, middle + 1);
		struct range range = range_set_find(&spaces->sets, c->set, address);

		if (c->generation == generation && !range.item) {
			low = middle + 1;
		} else {
			found = c->generation == generation ? range : found;
			high = middle;
		}
	}
	return found;
}

struct mapping spaces_find(struct address_spaces *spaces, int32_t pid, uint64_t time,
			   uint64_t address)
{
	apply_all(spaces);

	const struct process *p = process_of(spaces, pid);
	size_t count = count_until(spaces, p, time);
	struct range range = range_set_find(&spaces->sets, last_of(spaces, p, count)->set, address);

	if (!range.item)
		range = find_later(spaces, p, count, address);
	if (!range.item)
		return (struct mapping){ 0 };

	const struct mapping *m = &spaces->log.items[range.item - 1].mapping;

	return (struct mapping){ range.start, range.end - range.start,
				 m->offset + (range.start - m->start), m->since, m->file };
}

uint64_t spaces_last_change(struct address_spaces *spaces, int32_t pid)
{
	apply_all(spaces);
	return latest(spaces, pid)->time;
}

static void free_process(void *process)
{
	free(((struct process *)process)->changes.items);
	free(process);
}

void spaces_free(struct address_spaces *spaces)
{
	pd_map_free(&spaces->processes, free_process);
	free(spaces->log.items);
	free(spaces->sets.nodes.items);
	files_free(&spaces->files);
}
