#include "pdauxdecode/auxtrace/context.h"

#include <string.h>

enum { RECORDS_BUFFERED = 64 << 10 };

void aux_advance(struct aux_context *ctx, uint32_t number, uint64_t time)
{
	struct queue *queue = queues_await(&ctx->queues, number);

	if (queue->reached < time)
		queue->reached = time;
	queues_note_written(&ctx->queues, queue->reached, ctx->records.size - ctx->counted);
	ctx->counted = ctx->records.size;
	if (ctx->records.size >= RECORDS_BUFFERED)
		aux_flush(ctx);
}

uint64_t aux_reached(struct aux_context *ctx, uint32_t queue)
{
	return queues_await(&ctx->queues, queue)->reached;
}

void aux_flush(struct aux_context *ctx)
{
	if (ctx->records.size)
		pd_write_kernel_records(ctx->out, ctx->records.data, ctx->records.size);
	ctx->records.size = ctx->counted = 0;
}

void aux_flush_others(struct aux_context *ctx)
{
	pd_write_records(ctx->out, ctx->records.data, ctx->records.size);
	ctx->records.size = 0;
}

uint64_t aux_find_thread(struct aux_context *ctx, const struct aux_data *data, int32_t tid,
			 uint64_t time, struct pd_sample *sample)
{
	struct switch_in running = threads_running(&ctx->threads, data->cpu, time);

	sample->cpu = data->cpu;
	sample->tid = tid >= 0 ? tid : running.tid >= 0 ? running.tid : data->tid;
	sample->pid = sample->tid == running.tid && running.pid >= 0
			  ? running.pid
			  : threads_pid(&ctx->threads, sample->tid, time);
	return running.since;
}

bool aux_was_truncated_at(const struct aux_context *ctx, const struct aux_data *data,
			  uint64_t position)
{
	for (size_t n = 0; n < TRUNCATIONS_KEPT && n < ctx->truncated; n++) {
		const struct truncation *truncation = &ctx->truncations[n];

		if (position - truncation->position <= AUX_PADDING_MAX &&
		    (data->cpu < 0 ? truncation->tid == data->tid : truncation->cpu == data->cpu))
			return true;
	}
	return false;
}

void aux_put_error(struct aux_context *ctx, int32_t code, const struct pd_sample *where,
		   const char *text)
{
	enum { ERROR_ITRACE = 1, FORMAT_WITH_TIME = 1 };
	const int32_t head[] = { ERROR_ITRACE, code,	   where->cpu,
				 where->pid,   where->tid, FORMAT_WITH_TIME };
	struct pd_buffer *b = &ctx->records;
	char message[64] = "";

	aux_flush(ctx);
	strlcpy(message, text, sizeof(message));

	size_t start = pd_record_begin(b, PD_RECORD_AUXTRACE_ERROR, 0);

	pd_put(b, head, sizeof(head));
	pd_put64(b, where->ip);
	pd_put64(b, where->time);
	pd_put(b, message, sizeof(message));
	pd_record_end(b, start);
	aux_flush_others(ctx);
}
