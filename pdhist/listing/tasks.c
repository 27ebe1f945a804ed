#include "pdhist/listing/listing.h"

#include <stdio.h>
#include <stdlib.h>

#include "pdhist/model/process_tree.h"

enum { DEPTH_SHOWN = 32 };

struct tree_node {
	uint32_t child, sibling, depth;
	uint64_t cpu; /* including its descendants */
	bool shown;
};

static void put_seconds(struct pd_buffer *text, bool known, uint64_t nanoseconds, char mark)
{
	char cell[40];

	if (known)
		snprintf(cell, sizeof(cell), "%9.3f%c", (double)nanoseconds / 1e9, mark);
	else
		snprintf(cell, sizeof(cell), "%9s ", "-");
	pd_put(text, cell, strlen(cell));
}

static void put_process(struct pd_buffer *text, const struct process_tree *l,
			const struct process_info *process, const struct tree_node *tree_node)
{
	uint64_t start = process->start > l->first ? process->start : l->first;
	uint64_t end = process->end ? process->end : l->last;
	unsigned depth = tree_node->depth < DEPTH_SHOWN ? tree_node->depth : DEPTH_SHOWN;
	char *pid = pd_format("%8d  %*s", process->pid, 2 * (int)depth, "");

	put_seconds(text, process->start, start - l->first, ' ');
	put_seconds(text, true, end > start ? end - start : 0,
		    process->start && process->end ? ' ' : '+');
	put_seconds(text, l->timer, process->cpu, ' ');
	put_seconds(text, l->timer, tree_node->cpu, ' ');
	pd_put(text, pid, strlen(pid));
	pd_put_escaped(text, process->cmdline && *process->cmdline ? process->cmdline
			     : process->comm			   ? process->comm
								   : "[unknown]");
	pd_put(text, "\n", 1);
	free(pid);
}

/* A process that passes the filters is shown with all its descendants. */
static struct tree_node *build_tree(const struct process_tree *l, struct filter *filter)
{
	struct tree_node *tree = pd_alloc(l->processes.count, sizeof(*tree));

	for (size_t n = l->processes.count - 1; n; n--) {
		struct tree_node *parent = &tree[l->processes.items[n].parent];

		tree[n].cpu += l->processes.items[n].cpu;
		tree[n].sibling = parent->child;
		parent->child = (uint32_t)n;
		parent->cpu += tree[n].cpu;
	}
	for (size_t n = 1; n < l->processes.count; n++) {
		const struct process_info *process = &l->processes.items[n];
		bool by_pid = range_filter_passes(&filter->tgids, (uint32_t)process->pid);
		bool by_name =
		    name_filter_passes(&filter->comms, process->comm ? process->comm : "", NULL);

		tree[n].shown = tree[process->parent].shown || (by_pid && by_name);
		tree[n].depth = tree[process->parent].shown ? tree[process->parent].depth + 1 : 0;
	}
	return tree;
}

void tasks_list(struct pd_reader *in, struct options *opt, struct pd_buffer *text)
{
	static const char heading[] = "#   Start  Lifetime       CPU     Total      Pid  Command\n";
	struct process_tree l;

	process_tree_read(&l, in);

	struct tree_node *tree = build_tree(&l, &opt->filter);

	if (l.processes.count == 1 && !in->damaged)
		pd_warn("%s: --tasks: it has no processes; give a recording, not a histogram",
			in->name);
	else if (!l.timer && !in->damaged)
		pd_warn("%s: --tasks: it has no clock, so there are no CPU times; record with -e "
			"cpu-clock",
			in->name);
	pd_put(text, heading, sizeof(heading) - 1);
	for (uint32_t n = tree[0].child; n;) {
		if (tree[n].shown)
			put_process(text, &l, &l.processes.items[n], &tree[n]);
		if (tree[n].child) {
			n = tree[n].child;
			continue;
		}
		while (n && !tree[n].sibling)
			n = l.processes.items[n].parent;
		n = tree[n].sibling;
	}
	free(tree);
	process_tree_free(&l);
}
