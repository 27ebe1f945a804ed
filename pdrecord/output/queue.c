/*
 * A list of blocks under one lock, which is never held while writing.  If the queue is empty, the
 * caller's buffer is swapped for a spare and nothing is copied.  Otherwise the records are copied
 * to a buffer of their exact size, so that the bytes counted are the bytes held.
 */
#include "pdrecord/output/queue.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>

#include "pdrecord/target/signals.h"

struct block {
	STAILQ_ENTRY(block) link;
	struct pd_buffer records;
	size_t kernel_size;
	void (*action)(struct window *window); /* instead of records */
};

struct queue {
	pthread_t thread;
	struct pd_writer *writer; /* only that thread uses it, or else: */
	struct window *window;
	int error; /* of a write, or 0 */
	atomic_bool has_failed, is_abandoned;
	uint64_t pushed;
	pthread_mutex_t lock; /* for all below */
	pthread_cond_t filled;
	STAILQ_HEAD(, block) blocks;
	size_t size, actions;
	struct pd_buffer spare; /* a written block's memory, which saves page faults */
	bool is_released, closing;
};

/* NULL at the end. */
static struct block *take(struct queue *q)
{
	pthread_mutex_lock(&q->lock);
	while ((STAILQ_EMPTY(&q->blocks) || !q->is_released) && !q->closing)
		pthread_cond_wait(&q->filled, &q->lock);

	struct block *block = STAILQ_FIRST(&q->blocks);

	if (block)
		STAILQ_REMOVE_HEAD(&q->blocks, link);
	pthread_mutex_unlock(&q->lock);
	return block;
}

static void retire(struct queue *q, struct block *block)
{
	struct pd_buffer unused = block->records;

	pthread_mutex_lock(&q->lock);
	q->size -= unused.size;
	q->actions -= block->action != NULL;
	if (unused.capacity > q->spare.capacity) {
		unused = q->spare;
		q->spare = block->records;
		q->spare.size = 0;
	}
	pthread_mutex_unlock(&q->lock);
	free(unused.data);
	free(block);
}

static void write_block(struct pd_writer *writer, const struct block *block)
{
	const struct pd_buffer *b = &block->records;

	if (block->kernel_size)
		pd_write_kernel_records(writer, b->data, block->kernel_size);
	pd_write_records(writer, b->data + block->kernel_size, b->size - block->kernel_size);
	pd_writer_flush(writer);
}

static void tell_failure(struct queue *q, const char *name, const char *partial)
{
	if (!q->error || q->has_failed)
		return;
	pd_error("cannot write to %s: %s; recording has stopped%s%s", name, strerror(q->error),
		 partial ? ", and what was written is in " : "", partial ? partial : "");
	q->has_failed = true;
}

static void write_stream(struct queue *q)
{
	struct pd_output *output = q->writer->output;
	const char *name = output->name;

	output->error = &q->error;
	output->keeps_partial = true;
	for (struct block *block; (block = take(q)); retire(q, block)) {
		write_block(q->writer, block);
		tell_failure(q, name, output->is_partial ? output->temporary : NULL);
	}
	if (q->is_abandoned) {
		q->error = ECANCELED;
		q->has_failed = true;
		output->is_partial = false;
	}

	char *partial = output->is_partial ? pd_strdup(output->temporary) : NULL;

	pd_writer_close(q->writer);
	tell_failure(q, name, partial);
	free(partial);
}

static void keep_window(struct queue *q)
{
	for (struct block *block; (block = take(q)); retire(q, block)) {
		if (block->action)
			block->action(q->window);
		else
			window_add(q->window, &block->records);
	}
	if (!q->is_abandoned)
		window_save(q->window);
	q->has_failed = !window_close(q->window);
}

static void *run(void *queue)
{
	struct queue *q = queue;

	signals_enter_writer();
	(q->writer ? write_stream : keep_window)(q);
	return NULL;
}

struct queue *queue_new(const struct options *opt)
{
	char *trial = opt->last ? pd_dated_path(opt->common.output, time(NULL)) : NULL;
	struct pd_output output = pd_output_open(trial ? trial : opt->common.output, 0600);
	struct pd_writer *writer = trial ? NULL : pd_writer_over(output, opt->common.level);
	struct queue *q = pd_alloc(1, sizeof(*q));

	if (trial)
		pd_output_discard(&output);
	free(trial);
	q->writer = writer;
	STAILQ_INIT(&q->blocks);
	pthread_mutex_init(&q->lock, NULL);
	pthread_cond_init(&q->filled, NULL);
	return q;
}

void queue_start(struct queue *q)
{
	errno = pthread_create(&q->thread, NULL, run, q);
	if (errno)
		pd_fail_errno("cannot start a thread");
}

void queue_release(struct queue *q)
{
	pthread_mutex_lock(&q->lock);
	q->is_released = true;
	pthread_mutex_unlock(&q->lock);
	pthread_cond_signal(&q->filled);
}

void queue_abandon(struct queue *q)
{
	q->is_abandoned = true;
}

bool queue_has_failed(struct queue *q)
{
	return q->has_failed;
}

void queue_divert(struct queue *q, struct window *window)
{
	q->window = window;
}

void queue_ask(struct queue *q, void (*action)(struct window *window))
{
	struct block *block = pd_alloc(1, sizeof(*block));

	block->action = action;
	pthread_mutex_lock(&q->lock);
	q->actions++;
	STAILQ_INSERT_TAIL(&q->blocks, block, link);
	pthread_mutex_unlock(&q->lock);
	pthread_cond_signal(&q->filled);
}

bool queue_has_answered(struct queue *q)
{
	pthread_mutex_lock(&q->lock);

	bool done = !q->actions;

	pthread_mutex_unlock(&q->lock);
	return done;
}

uint64_t queue_pushed(const struct queue *q)
{
	return q->pushed;
}

void queue_push(struct queue *q, struct pd_buffer *records, size_t kernel_size)
{
	if (!records->size)
		return;

	struct block *block = pd_alloc(1, sizeof(*block));

	q->pushed += records->size;
	if (queue_size(q)) { /* it may wait long, so it must take no more than is counted */
		block->records.data = pd_resize(NULL, records->size, 1);
		block->records.size = block->records.capacity = records->size;
		memcpy(block->records.data, records->data, records->size);
		records->size = 0;
	}
	pthread_mutex_lock(&q->lock);
	if (records->size) {
		block->records = *records;
		*records = q->spare;
		q->spare = (struct pd_buffer){ 0 };
	}
	block->kernel_size = kernel_size;
	q->size += block->records.size;
	STAILQ_INSERT_TAIL(&q->blocks, block, link);
	pthread_mutex_unlock(&q->lock);
	pthread_cond_signal(&q->filled);
}

size_t queue_size(struct queue *q)
{
	pthread_mutex_lock(&q->lock);

	size_t size = q->size;

	pthread_mutex_unlock(&q->lock);
	return size;
}

enum queue_result queue_close(struct queue *q)
{
	struct timespec limit = { 0 };

	pthread_mutex_lock(&q->lock);
	q->closing = true;
	pthread_mutex_unlock(&q->lock);
	pthread_cond_signal(&q->filled);
	do {
		if (signals_stop_request().reader_gone)
			return QUEUE_READER_GONE;
		clock_gettime(CLOCK_REALTIME, &limit);
		limit.tv_nsec += 20000000;
		limit.tv_sec += limit.tv_nsec / 1000000000;
		limit.tv_nsec %= 1000000000;
	} while (pthread_timedjoin_np(q->thread, NULL, &limit) == ETIMEDOUT);

	enum queue_result result = q->has_failed ? QUEUE_FAILED : QUEUE_WRITTEN;

	free(q->spare.data);
	free(q);
	return result;
}
