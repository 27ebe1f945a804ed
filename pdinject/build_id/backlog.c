#include "pdinject/build_id/backlog.h"

#include <stdlib.h>

enum { PATIENCE_MS = 100 };

static struct batch *batch_at(struct backlog *b, size_t n)
{
	return &b->batches[(b->first + n) % BACKLOG_BATCHES];
}

static void release_first(struct backlog *b)
{
	struct batch *batch = batch_at(b, 0);

	pd_write_records(b->out, batch->records.data, batch->records.size);
	batch->records.size = 0;
	batch->until = 0;
	b->first = (b->first + 1) % BACKLOG_BATCHES;
	if (!--b->count)
		b->first = 0; /* so that short waits keep to the same few buffers */
}

static void release_all(struct backlog *b)
{
	while (b->count)
		release_first(b);
}

static void on_refill(void *context, bool idle)
{
	struct backlog *b = context;

	pd_writer_release_borrowed(b->out);
	if (!idle)
		return;
	pd_writer_flush(b->out);
	if (b->count && !pd_reader_ready(b->in, PATIENCE_MS)) {
		release_all(b);
		pd_writer_flush(b->out);
	}
}

void backlog_init(struct backlog *b, struct pd_reader *in, struct pd_writer *out)
{
	*b = (struct backlog){ .in = in, .out = out };
	pd_reader_on_refill(in, on_refill, b);
}

void backlog_finish(struct backlog *b)
{
	release_all(b);
	for (size_t i = 0; i < BACKLOG_BATCHES; i++)
		free(b->batches[i].records.data);
	pd_writer_follow(b->out, b->in);
}

/* The last batch, or a new one if rec does not fit or would make it wait longer. */
static struct batch *batch_for(struct backlog *b, const struct pd_record *rec, uint64_t until)
{
	if (b->count) {
		struct batch *last = batch_at(b, b->count - 1);

		if (last->records.size + rec->size <= BACKLOG_BATCH_BYTES &&
		    (!last->until || until <= last->until))
			return last;
	}
	if (b->count == BACKLOG_BATCHES)
		release_first(b);
	return batch_at(b, b->count++);
}

void backlog_add(struct backlog *b, const struct pd_record *rec, bool wait)
{
	if (rec->size > BACKLOG_BATCH_BYTES) {
		release_all(b);
		pd_pass(b->out, rec);
		return;
	}

	uint64_t until = wait ? b->rounds + 2 : 0;
	struct batch *batch = batch_for(b, rec, until);

	pd_put(&batch->records, rec->data, rec->size);
	if (wait)
		batch->until = until;
	b->rounds += rec->type == PD_RECORD_FINISHED_ROUND;
	while (b->count && batch_at(b, 0)->until <= b->rounds)
		release_first(b);
}
