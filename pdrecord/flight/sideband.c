/*
 * What samples still need of the records that --last has let go: each living process's names and
 * mappings, the kernel's, and the waits that have not ended.
 */
#include "pdrecord/flight/sideband.h"

#include <stdlib.h>

#include "common/base/map.h"
#include "common/base/message.h"
#include "common/record/runtime_frames.h"
#include "common/record/sideband.h"
#include "common/record/timing.h"

enum { KERNEL = -1 }; /* as its mappings have for a pid */

/* Each part is whole records, end to end. */
enum part {
	PART_COMM,
	PART_CMDLINE, /* this and the next two are a process's, and its first thread has them */
	PART_FLAGS,
	PART_MAPS,
	PART_SWITCH, /* this and the next two are of a wait: with which it began */
	PART_PLACE,  /* the sample that has its stack */
	PART_PRIVATE,
	PARTS,
};

struct sideband_task {
	int32_t pid, tid;
	bool lives;
	size_t threads; /* of a process: those that live */
	struct pd_buffer parts[PARTS];
	size_t tidy_size; /* of its mappings, when the hidden ones were last dropped */
};

struct sideband {
	const struct pd_meta *meta;
	struct pd_map tasks;	 /* by tid, as they were when the last segment ended */
	struct pd_map functions; /* by id, the private records of the segment at hand */
	struct pd_runtime_stack stack;
	size_t size, limit;
	bool has_warned;
};

struct sideband *sideband_new(const struct pd_meta *meta, size_t limit)
{
	struct sideband *p = pd_alloc(1, sizeof(*p));

	*p = (struct sideband){ .meta = meta, .limit = limit };
	return p;
}

size_t sideband_size(const struct sideband *p)
{
	return p->size;
}

static struct sideband_task *find(struct sideband *p, int32_t tid)
{
	return pd_map_get(&p->tasks, (uint32_t)tid);
}

static struct sideband_task *get(struct sideband *p, int32_t pid, int32_t tid)
{
	struct sideband_task *t = find(p, tid);

	if (!t) {
		t = pd_alloc(1, sizeof(*t));
		*t = (struct sideband_task){ .pid = pid, .tid = tid };
		pd_map_set(&p->tasks, (uint32_t)tid, t);
		p->size += sizeof(*t);
	}
	return t;
}

static struct sideband_task *get_living(struct sideband *p, int32_t pid, int32_t tid)
{
	struct sideband_task *t = get(p, pid, tid);

	get(p, t->pid, t->pid)->threads += !t->lives;
	t->lives = true;
	return t;
}

static void add(struct sideband *p, struct pd_buffer *part, const void *records, size_t size)
{
	pd_put(part, records, size);
	p->size += size;
}

static void clear(struct sideband *p, struct sideband_task *t, enum part first, enum part last)
{
	for (enum part n = first; n <= last; n++) {
		p->size -= t->parts[n].size;
		free(t->parts[n].data);
		t->parts[n] = (struct pd_buffer){ 0 };
	}
}

static void replace(struct sideband *p, struct sideband_task *t, enum part part,
		    const struct pd_record *rec)
{
	p->size -= t->parts[part].size;
	t->parts[part].size = 0;
	add(p, &t->parts[part], rec->data, rec->size);
}

static void forget(struct sideband *p, struct sideband_task *t)
{
	clear(p, t, 0, PARTS - 1);
	pd_map_set(&p->tasks, (uint32_t)t->tid, NULL);
	p->size -= sizeof(*t);
	free(t);
}

/* A process lives on after its first thread. */
static void end(struct sideband *p, int32_t tid)
{
	struct sideband_task *t = find(p, tid), *process = t ? find(p, t->pid) : NULL;

	if (!t)
		return;
	if (process)
		process->threads -= t->lives;
	t->lives = false;
	clear(p, t, PART_SWITCH, PART_PRIVATE);
	if (t != process)
		forget(p, t);
	if (process && !process->threads)
		forget(p, process);
}

/* These begin with a pid and a tid. */
static void inherit(struct sideband *p, struct sideband_task *t, const struct sideband_task *from,
		    enum part part)
{
	struct pd_buffer *own = &t->parts[part];

	if (!from || from == t)
		return;
	clear(p, t, part, part);
	add(p, own, from->parts[part].data, from->parts[part].size);
	for (size_t at = 0; at < own->size; at += pd_record_at(own->data + at).size)
		memcpy(own->data + at + PD_HEADER_SIZE, (int32_t[]){ t->pid, t->tid },
		       2 * sizeof(int32_t));
}

static void take_fork(struct sideband *p, const struct pd_task *task)
{
	end(p, task->tid);

	struct sideband_task *t = get_living(p, task->pid, task->tid);

	inherit(p, t, find(p, task->ptid), PART_COMM);
	if (task->pid != task->ppid)
		inherit(p, t, find(p, task->ppid), PART_MAPS);
}

static void tidy(struct sideband *p, struct sideband_task *t)
{
	struct pd_buffer *maps = &t->parts[PART_MAPS];

	p->size -= maps->size;
	mappings_drop_hidden(maps);
	p->size += t->tidy_size = maps->size;
}

static void take_mapping(struct sideband *p, int32_t pid, const struct pd_record *rec)
{
	struct sideband_task *t = get(p, pid, pid);

	add(p, &t->parts[PART_MAPS], rec->data, rec->size);
	if (t->parts[PART_MAPS].size > 2 * t->tidy_size)
		tidy(p, t);
}

/* Halve the mappings of each process that has more than the mean.  False if none has shrunk. */
static bool shed_mappings(struct sideband *p, bool only_data)
{
	size_t before = p->size, total = 0, processes = 0, at = 0;

	for (struct sideband_task *t; (t = pd_map_next(&p->tasks, &at));) {
		total += t->parts[PART_MAPS].size;
		processes += t->parts[PART_MAPS].size > 0;
	}
	at = 0;
	for (struct sideband_task *t; (t = pd_map_next(&p->tasks, &at));) {
		struct pd_buffer *maps = &t->parts[PART_MAPS];

		if (!maps->size || maps->size * processes < total)
			continue;
		p->size -= maps->size;
		mappings_drop_oldest(maps, maps->size / 2, only_data);
		p->size += t->tidy_size = maps->size;
	}
	return p->size < before;
}

static void keep_to_limit(struct sideband *p)
{
	while (p->size > p->limit && shed_mappings(p, true))
		continue;
	while (p->size > p->limit && shed_mappings(p, false)) {
		if (!p->has_warned)
			pd_warn(
			    "--last: the processes' mappings take over half of --buffer, so the "
			    "oldest are dropped, and their code will have no names; raise it");
		p->has_warned = true;
	}
}

/* A thread still switches after its exit, so only one that is known can wait. */
static void take_switch(struct sideband *p, const struct pd_record *rec)
{
	struct pd_sample at;
	struct sideband_task *t =
	    pd_parse_trailer(pd_event_of(p->meta, rec), rec, &at) ? find(p, at.tid) : NULL;

	if (!t || !t->lives)
		return;
	clear(p, t, PART_SWITCH, PART_PRIVATE);
	if (rec->misc & PERF_RECORD_MISC_SWITCH_OUT)
		replace(p, t, PART_SWITCH, rec);
}

static void take_sample(struct sideband *p, const struct pd_record *rec)
{
	const struct pd_event *event = pd_event_of(p->meta, rec);
	const struct pd_event *blocked = pd_meta_event_by_id(p->meta, PD_BLOCKED_ID);

	if (!event || !blocked ||
	    (event != blocked && (event->attr.type != PERF_TYPE_SOFTWARE ||
				  event->attr.config != PERF_COUNT_SW_CONTEXT_SWITCHES)))
		return;

	struct sideband_task *t = find(p, (int32_t)pd_load32(rec->data + event->layout.tid + 4));

	if (t && t->parts[PART_SWITCH].size)
		replace(p, t, PART_PLACE, rec);
}

/* A wait's frames take along the names of their functions. */
static void take_wait_private(struct sideband *p, struct sideband_task *t,
			      const struct pd_record *rec, const struct pd_private *priv)
{
	p->stack.frames.count = 0;
	if (priv->kind == PD_PRIVATE_FRAMES)
		pd_parse_runtime_stack(priv->data, &p->stack);
	for (size_t n = 0; n < p->stack.frames.count; n++) {
		const void *names = pd_map_get(&p->functions, p->stack.frames.items[n].function);

		if (names)
			add(p, &t->parts[PART_PRIVATE], names, pd_record_at(names).size);
	}
	add(p, &t->parts[PART_PRIVATE], rec->data, rec->size);
}

static void take_update(struct sideband *p, const struct pd_record *rec)
{
	struct pd_private priv;
	struct pd_piece piece;
	struct sideband_task *t;

	bool is_private = pd_parse_private(rec, &priv);

	if (is_private && priv.kind == PD_PRIVATE_FUNCTION) {
		pd_map_set(&p->functions, pd_varint(&priv.data), (void *)rec->data);
	} else if (is_private && priv.tid && (t = find(p, priv.tid))) {
		if (priv.kind == PD_PRIVATE_FLAGS)
			replace(p, t, PART_FLAGS, rec);
		else if (t->parts[PART_SWITCH].size && priv.kind != PD_PRIVATE_READER)
			take_wait_private(p, t, rec, &priv);
	} else if (pd_parse_piece(rec, PD_UPDATE_CMDLINE, &piece) &&
		   (t = find(p, (int32_t)piece.tag))) {
		replace(p, t, PART_CMDLINE, rec);
	}
}

static void take(struct sideband *p, const struct pd_record *rec)
{
	struct pd_task task;
	struct pd_comm comm;
	struct pd_mmap mmap;

	if (rec->type == PERF_RECORD_SAMPLE) {
		take_sample(p, rec);
	} else if (rec->type == PERF_RECORD_SWITCH || rec->type == PERF_RECORD_SWITCH_CPU_WIDE) {
		take_switch(p, rec);
	} else if (rec->type == PERF_RECORD_FORK && pd_parse_task(rec, &task)) {
		if (!(rec->misc & PERF_RECORD_MISC_FORK_EXEC)) /* which marks a synthesized one */
			take_fork(p, &task);
	} else if (rec->type == PERF_RECORD_EXIT && pd_parse_task(rec, &task)) {
		end(p, task.tid);
	} else if (rec->type == PERF_RECORD_COMM && pd_parse_comm(rec, &comm)) {
		struct sideband_task *t = get_living(p, comm.pid, comm.tid);

		replace(p, t, PART_COMM, rec);
		if (rec->misc & PERF_RECORD_MISC_COMM_EXEC) {
			clear(p, t, PART_CMDLINE, PART_MAPS);
			t->threads = 1;
		}
	} else if ((rec->type == PERF_RECORD_MMAP || rec->type == PERF_RECORD_MMAP2) &&
		   pd_parse_mmap(rec, &mmap)) {
		take_mapping(p, mmap.pid, rec);
	} else if (rec->type == PERF_RECORD_KSYMBOL) {
		take_mapping(p, KERNEL, rec);
	} else {
		take_update(p, rec);
	}
}

void sideband_update(struct sideband *p, const struct pd_buffer *records)
{
	for (size_t at = 0; at < records->size;) {
		struct pd_record rec = pd_record_at(records->data + at);

		take(p, &rec);
		if (p->size > p->limit && rec.type == PD_RECORD_FINISHED_ROUND)
			keep_to_limit(p);
		at += rec.size;
	}
	pd_map_free(&p->functions, NULL);
}

static size_t place_of_time(const struct pd_meta *meta, const struct pd_record *rec)
{
	if (rec->type == PD_RECORD_EVENT_UPDATE) /* the names of functions have none */
		return pd_is_private(rec) && pd_load64(rec->data + PD_PRIVATE_TIME_AT)
			   ? PD_PRIVATE_TIME_AT
			   : 0;

	const struct pd_layout *l = &pd_event_of(meta, rec)->layout;

	return rec->type == PERF_RECORD_SAMPLE ? l->time
	       : l->trailer_time	       ? pd_trailer_end(l, rec) - l->trailer_time
					       : 0;
}

static void put_part(const struct sideband *p, const struct pd_buffer *part, uint64_t time,
		     struct pd_buffer *b)
{
	size_t at = b->size;

	pd_put(b, part->data, part->size);
	while (at < b->size) {
		struct pd_record rec = pd_record_at(b->data + at);
		size_t place = place_of_time(p->meta, &rec);

		if (place)
			memcpy(b->data + at + place, &time, sizeof(time));
		at += rec.size;
	}
}

/* Like the records of what ran before any recording, those of names have no time. */
void sideband_put(struct sideband *p, uint64_t time, struct pd_buffer *b)
{
	for (enum part part = 0; part < PARTS; part++) {
		size_t at = 0;

		for (struct sideband_task *t; (t = pd_map_next(&p->tasks, &at));)
			put_part(p, &t->parts[part], part < PART_SWITCH ? 0 : time, b);
	}
}

void sideband_free(struct sideband *p)
{
	size_t at = 0;

	for (struct sideband_task *t; (t = pd_map_next(&p->tasks, &at));)
		clear(p, t, 0, PARTS - 1);
	pd_map_free(&p->tasks, free);
	pd_runtime_stack_free(&p->stack);
	free(p);
}
