#include "pdhist/model/process_tree.h"

#include <stdlib.h>

#include "common/record/loss_counters.h"
#include "common/record/sideband.h"
#include "common/record/timing.h"
#include "pdhist/model/machine.h"

enum { BUFFERED_MAX = 32 << 20, NANOSECONDS = 1000000000 };

/* A command line's record is not in time order, so it is kept until all processes are known. */
struct pending_cmdline {
	int32_t pid;
	uint64_t time;
	char *text;
};

/* The number of the last process that had the pid, or 0. */
static uint32_t latest_of(const struct process_tree *tree, int32_t pid)
{
	const uint32_t *number = pd_map_get(&tree->latest, (uint32_t)pid);

	return number ? *number : 0;
}

static struct process_info *add_process(struct process_tree *tree, int32_t pid, uint32_t parent,
					uint64_t time)
{
	uint32_t *latest = pd_alloc(1, sizeof(*latest));
	const char *comm = tree->processes.items[parent].comm;
	struct process_info process = { .pid = pid,
					.parent = parent,
					.start = time,
					.threads = 1,
					.earlier = latest_of(tree, pid),
					.comm = comm ? pd_strdup(comm) : NULL };

	*latest = (uint32_t)tree->processes.count;
	free(pd_map_set(&tree->latest, (uint32_t)pid, latest));
	*PD_PUSH(tree->processes) = process;
	return &tree->processes.items[*latest];
}

static struct process_info *process_of(struct process_tree *tree, int32_t pid)
{
	uint32_t latest = latest_of(tree, pid);

	return latest ? &tree->processes.items[latest] : add_process(tree, pid, 0, 0);
}

static void take_fork(struct process_tree *tree, const struct pd_task *task)
{
	if (task->pid != task->tid) {
		process_of(tree, task->pid)->threads++;
		return;
	}

	uint32_t parent = task->pid == task->ppid ? 0 : latest_of(tree, task->ppid);

	if (task->time ||
	    !latest_of(tree, task->pid)) /* a process that was already running has time 0 */
		add_process(tree, task->pid, parent, task->time);
}

static void take_comm(struct process_tree *tree, const struct pd_comm *comm, bool exec,
		      uint64_t time)
{
	struct process_info *process = process_of(tree, comm->pid);

	if (comm->pid != comm->tid)
		return;
	free(process->comm);
	process->comm = pd_strdup(comm->comm);
	if (!exec)
		return;
	/* The recorder's own command starts at its exec, which is the first record. */
	process->start = !process->start && time == tree->first ? time : process->start;
	process->exec_time = time;
	process->threads = 1;
	process->end = 0;
}

static void take_exit(struct process_tree *tree, const struct pd_task *task)
{
	struct process_info *process = process_of(tree, task->pid);

	process->threads -= process->threads > 0;
	process->end = process->threads ? 0 : task->time;
}

/* The record has the time in decimal, and then the arguments, each ended by a NUL. */
static void note_cmdline(struct process_tree *tree, const struct pd_piece *piece)
{
	struct pd_cursor c = piece->data;
	struct pending_cmdline pending = { (int32_t)piece->tag, strtoull(pd_cstr(&c), NULL, 10),
					   NULL };
	struct pd_buffer text = { 0 };

	for (const char *word; word = pd_cstr(&c), !c.overrun;) {
		const char *quote = *word && !strpbrk(word, " \t\n") ? "" : "'";
		char *shown = pd_format("%s%s%s%s", text.size ? " " : "", quote, word, quote);

		pd_put(&text, shown, strlen(shown));
		free(shown);
	}
	pd_put(&text, "", 1);
	pending.text = (char *)text.data;
	*PD_PUSH(tree->cmdlines) = pending;
}

/* A process keeps the command line of its last exec. */
static void assign_cmdlines(struct process_tree *tree)
{
	for (size_t n = 0; n < tree->cmdlines.count; n++) {
		struct pending_cmdline *pending = &tree->cmdlines.items[n];
		uint32_t at = latest_of(tree, pending->pid);

		while (at && tree->processes.items[at].start > pending->time)
			at = tree->processes.items[at].earlier;
		if (at && tree->processes.items[at].exec_time == pending->time &&
		    !tree->processes.items[at].cmdline)
			tree->processes.items[at].cmdline = pending->text;
		else
			free(pending->text);
	}
}

/*
 * The event that measures CPU time: a clock, or else cycles at a frequency, where each sample
 * stands for the same time.
 */
static const struct pd_event *find_timer(const struct pd_meta *meta)
{
	const struct pd_event *cycles = NULL;

	for (size_t n = 0; n < meta->events.count; n++) {
		const struct perf_event_attr *attr = &meta->events.items[n]->attr;

		if (pd_is_clock(attr))
			return meta->events.items[n];
		if (!cycles && attr->type == PERF_TYPE_HARDWARE && attr->freq &&
		    attr->sample_freq && (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES)
			cycles = meta->events.items[n];
	}
	return cycles;
}

static bool take_sample(struct process_tree *tree, const struct pd_event *event,
			const struct pd_record *rec)
{
	const struct perf_event_attr *attr = &event->attr;
	bool other_core = tree->timer && !pd_is_clock(&tree->timer->attr) &&
			  attr->type == PERF_TYPE_HARDWARE && attr->config > UINT32_MAX &&
			  attr->config != tree->timer->attr.config &&
			  (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
	struct pd_sample s;

	if (event != tree->timer && !other_core)
		return true;
	if (!pd_parse_sample(event, rec, &s))
		return false;
	if (s.pid > 0)
		process_of(tree, s.pid)->cpu +=
		    pd_is_clock(attr) && (event->layout.period || !attr->freq)
			? s.period
			: NANOSECONDS / (attr->sample_freq ? attr->sample_freq : 1);
	return true;
}

/* False if it is malformed. */
static bool take_record(struct process_tree *tree, const struct pd_meta *meta,
			const struct pd_event *event, const struct pd_record *rec)
{
	uint64_t time = pd_record_time(meta, rec);
	struct pd_piece piece;
	struct pd_task task;
	struct pd_comm comm;

	if (time && !time_is_synthetic(time)) {
		tree->first = tree->first ? tree->first : time;
		tree->last = time > tree->last ? time : tree->last;
	}
	if (rec->type == PD_RECORD_ATTR)
		tree->timer = find_timer(meta);
	else if (pd_parse_piece(rec, PD_UPDATE_CMDLINE, &piece))
		note_cmdline(tree, &piece);
	else if (event)
		return take_sample(tree, event, rec);
	else if (rec->type == PERF_RECORD_COMM && pd_parse_comm(rec, &comm))
		take_comm(tree, &comm, rec->misc & PERF_RECORD_MISC_COMM_EXEC, time);
	else if (rec->type == PERF_RECORD_FORK && pd_parse_task(rec, &task))
		take_fork(tree, &task);
	else if (rec->type == PERF_RECORD_EXIT && pd_parse_task(rec, &task))
		take_exit(tree, &task);
	else
		return rec->type != PERF_RECORD_COMM && rec->type != PERF_RECORD_FORK &&
		       rec->type != PERF_RECORD_EXIT;
	return true;
}

void process_tree_read(struct process_tree *tree, struct pd_reader *in)
{
	struct pd_order *order = pd_order_new(in, PD_ORDER_ALL, BUFFERED_MAX, NULL);
	struct pd_loss_counters losses = { 0 };
	struct pd_span span;

	*tree = (struct process_tree){ 0 };
	*PD_PUSH(tree->processes) = (struct process_info){ .pid = -1 };
	for (enum pd_order_step step; (step = pd_order_next(order, &span)) != PD_ORDER_END;) {
		if (step == PD_ORDER_FULL) {
			pd_order_page_out(order);
			continue;
		}
		for (struct pd_record rec = span.first;; rec = pd_record_at(rec.data + rec.size)) {
			if (!take_record(tree, &in->meta, span.event, &rec) ||
			    !pd_losses_note(&losses, &in->meta, &rec))
				pd_reader_malformed(in, pd_chunk_offset(span.chunk, rec.data),
						    &rec);
			if (rec.data + rec.size == span.end)
				break;
		}
	}
	pd_order_free(order);
	pd_losses_warn(in->name, &losses);
	assign_cmdlines(tree);
}

void process_tree_free(struct process_tree *tree)
{
	for (size_t n = 0; n < tree->processes.count; n++) {
		free(tree->processes.items[n].comm);
		free(tree->processes.items[n].cmdline);
	}
	free(tree->processes.items);
	pd_map_free(&tree->latest, free);
	free(tree->cmdlines.items);
}
