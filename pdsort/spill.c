/* In the file, each record follows its time, so that reading it back needs no events. */
#include "pdsort/spill.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/io.h"
#include "common/base/message.h"

enum { FAN_IN = 32, BUFFER_SIZE = 96 << 10, TIME_SIZE = 8 };
_Static_assert(BUFFER_SIZE >= TIME_SIZE + PD_RECORD_MAX, "a buffer holds any record");

struct run {
	off_t start, from, end; /* in the file; the buffer has the bytes at `from` */
	unsigned char *buffer;
	size_t at, size; /* the size is 0 once all is taken */
	unsigned level;	 /* how often its records have been merged */
};

struct head {
	uint64_t time;
	size_t run; /* older runs have lower numbers, which breaks ties */
};

struct spill {
	int fd;
	off_t run_start, size;
	struct pd_buffer pending;
	PD_ARRAY(struct run) runs;
	PD_ARRAY(struct head) heap;
	bool lent; /* the record at the top of the heap has been taken */
};

struct spill *spill_new(void)
{
	struct spill *s = pd_alloc(1, sizeof(*s));

	s->fd = -1;
	return s;
}

void spill_free(struct spill *s)
{
	for (size_t n = 0; n < s->runs.count; n++)
		free(s->runs.items[n].buffer);
	if (s->fd >= 0)
		close(s->fd);
	free(s->pending.data);
	free(s->runs.items);
	free(s->heap.items);
	free(s);
}

static void flush(struct spill *s)
{
	if (s->fd < 0)
		s->fd = pd_temp_file();
	pd_write_all(s->fd, s->pending.data, s->pending.size, PD_TEMP_NAME);
	s->size += (off_t)s->pending.size;
	s->pending.size = 0;
}

void spill_add(struct spill *s, const struct pd_record *rec, uint64_t time)
{
	pd_put64(&s->pending, time);
	pd_put(&s->pending, rec->data, rec->size);
	if (s->pending.size >= BUFFER_SIZE)
		flush(s);
}

static struct pd_record first_of(const struct run *run)
{
	return pd_record_at(run->buffer + run->at + TIME_SIZE);
}

static bool has_record(const struct run *run)
{
	size_t left = run->size - run->at;

	return left >= TIME_SIZE + PD_HEADER_SIZE && left >= TIME_SIZE + first_of(run).size;
}

/* Read a run's first record into its buffer.  At its end, free its disk space and return false. */
static bool fill(struct spill *s, struct run *run)
{
	if (has_record(run))
		return true;
	run->from += (off_t)run->at;
	run->at = 0;
	run->size = (size_t)MIN(run->end - run->from, BUFFER_SIZE);
	if (!run->size) {
		/* Where holes cannot be made, the space is merely kept until the exit. */
		(void)fallocate(s->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, run->start,
				run->end - run->start);
		return false;
	}
	errno = EIO; /* which is what a short read means */
	if (pread(s->fd, run->buffer, run->size, run->from) != (ssize_t)run->size)
		pd_fail_errno("cannot read " PD_TEMP_NAME);
	return true;
}

static bool before(const struct head *a, const struct head *b)
{
	return a->time != b->time ? a->time < b->time : a->run < b->run;
}

static void sift_down(struct spill *s, size_t at)
{
	struct head *heap = s->heap.items, moved = heap[at];

	for (size_t child; (child = 2 * at + 1) < s->heap.count; at = child) {
		child += child + 1 < s->heap.count && before(&heap[child + 1], &heap[child]);
		if (!before(&heap[child], &moved))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

/* Move past the record that was lent. */
static void settle(struct spill *s)
{
	if (!s->lent)
		return;

	struct head *top = s->heap.items;
	struct run *run = &s->runs.items[top->run];

	s->lent = false;
	run->at += TIME_SIZE + first_of(run).size;
	if (fill(s, run))
		top->time = pd_load64(run->buffer + run->at);
	else
		*top = s->heap.items[--s->heap.count];
	sift_down(s, 0);
}

bool spill_is_empty(const struct spill *s)
{
	return !s->heap.count;
}

bool spill_take(struct spill *s, uint64_t limit, struct pd_record *rec)
{
	settle(s);
	if (!s->heap.count || s->heap.items[0].time > limit)
		return false;
	*rec = first_of(&s->runs.items[s->heap.items[0].run]);
	s->lent = true;
	return true;
}

/* Let spill_take() see the runs from this one on. */
static void build_heap(struct spill *s, size_t first)
{
	s->heap.count = 0;
	for (size_t n = first; n < s->runs.count; n++) {
		const struct run *run = &s->runs.items[n];

		*PD_PUSH(s->heap) = (struct head){ pd_load64(run->buffer + run->at), n };
	}
	for (size_t at = s->heap.count / 2; at--;)
		sift_down(s, at);
}

/* Make a run of what was added, and forget the runs that are used up. */
static void close_run(struct spill *s, unsigned level)
{
	size_t kept = 0;

	flush(s);

	struct run *run = PD_PUSH(s->runs);

	*run = (struct run){ .start = s->run_start,
			     .from = s->run_start,
			     .end = s->size,
			     .buffer = pd_alloc(1, BUFFER_SIZE),
			     .level = level };
	s->run_start = s->size;
	fill(s, run);
	for (size_t n = 0; n < s->runs.count; n++)
		if (s->runs.items[n].size)
			s->runs.items[kept++] = s->runs.items[n];
		else
			free(s->runs.items[n].buffer);
	s->runs.count = kept;
}

void spill_end_run(struct spill *s)
{
	settle(s);
	close_run(s, 0);
	while (s->runs.count >= FAN_IN) { /* levels never rise from one run to the next */
		size_t first = s->runs.count - FAN_IN;
		unsigned level = s->runs.items[first].level;

		if (level != s->runs.items[s->runs.count - 1].level)
			break;
		build_heap(s, first);
		for (struct pd_record rec; spill_take(s, UINT64_MAX, &rec);)
			spill_add(s, &rec, s->heap.items[0].time);
		close_run(s, level + 1);
	}
	build_heap(s, 0);
}
