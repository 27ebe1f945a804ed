/* The step that gives each sample what the remote reader has read for it. */
#include "pdrecord/remote_reader/readings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/message.h"
#include "pdrecord/remote_reader/remote_reader.h"
#include "pdrecord/stack/stack.h"
#include "pdrecord/system/rate_limit.h"

enum {
	NAMES_MAX = 32 << 20, /* bytes; then they are forgotten, and written again with new ids */
	WRITTEN_MAX = 256 << 20, /* bytes of the threads' last deep stacks */
	BYTE_COST = 60,		 /* nanoseconds, which holds deep stacks to 16 MB a second */
	DEBT_MAX = PD_SECOND,
};

/* Deep stacks are then written whole again, which heals a damaged stream. */
#define WRITTEN_LIFE (UINT64_C(10) * PD_SECOND)

struct readings {
	struct pd_functions functions; /* those whose names have been written */
	uint32_t first_id;
	struct pd_runtime_stack stack; /* with ids */
	uint64_t segment;

	size_t written_size;
	uint64_t written_since;
	struct rate_limit deep_bytes;
	bool has_warned;
};

static void *open_step(struct capture *c)
{
	if (!c->reader)
		return NULL;
	c->readings = pd_alloc(1, sizeof(*c->readings));
	c->readings->first_id = 1;
	return c->readings;
}

static void forget(struct capture *c, void *state, struct task *task)
{
	(void)state;
	if (!task->written)
		return;
	c->readings->written_size -= task->written->stack.bytes.size;
	deep_stack_free(&task->written->stack);
	free(task->written);
	task->written = NULL;
}

/* After this, a private record needs none that came before. */
static void forget_earlier(struct capture *c, uint64_t time)
{
	struct readings *r = c->readings;
	bool is_new_segment = r->segment != c->segment;
	size_t at = 0;

	r->segment = c->segment;
	if (is_new_segment || r->functions.text.size > NAMES_MAX) {
		r->first_id += (uint32_t)r->functions.starts.count;
		pd_functions_free(&r->functions);
	}
	if (!is_new_segment && r->written_size <= WRITTEN_MAX &&
	    time < r->written_since + WRITTEN_LIFE)
		return;
	r->written_since = time;
	for (struct task *task; r->written_size && (task = pd_map_next(&c->tasks.by_tid, &at));)
		forget(c, r, task);
}

static uint32_t id_of(struct capture *c, struct pd_function function)
{
	struct readings *r = c->readings;
	struct pd_buffer *records = &c->batch.records;
	size_t known = r->functions.starts.count;
	uint32_t number = pd_functions_add(&r->functions, function);

	if (number == known) {
		size_t start =
		    pd_private_begin(records, &(struct pd_private){ .kind = PD_PRIVATE_FUNCTION });

		pd_put_varint(records, r->first_id + number);
		pd_put_function(records, function);
		pd_private_end(records, start);
	}
	return r->first_id + number;
}

static void put_frames(struct capture *c, const struct named_frames *named,
		       const struct pd_private *priv, struct pd_buffer *records)
{
	struct pd_runtime_stack *own = &c->readings->stack, stack = named->stack;

	own->frames.count = 0;
	for (size_t n = 0; n < stack.frames.count; n++) {
		struct pd_runtime_frame frame = stack.frames.items[n];
		struct pd_cursor names = pd_cursor_of(named->names.data + frame.function,
						      named->names.size - frame.function);

		frame.function = id_of(c, pd_parse_function(&names));
		*PD_PUSH(own->frames) = frame;
	}
	stack.frames = own->frames;

	size_t start = pd_private_begin(records, priv);

	pd_put_runtime_stack(records, &stack);
	pd_private_end(records, start);
}

static void put_deep_stack(struct capture *c, struct task *task, const struct deep_stack *deep,
			   const struct pd_private *priv)
{
	struct readings *r = c->readings;
	struct pd_buffer *records = &c->batch.records;
	size_t before = records->size;

	task->written = task->written ? task->written : pd_alloc(1, sizeof(*task->written));
	if (priv->time <= task->written->time)
		return;
	if (rate_limit_debt(&r->deep_bytes, priv->time) > DEBT_MAX) {
		c->losses.amounts[PD_LOSS_OVER_BUDGET]++;
		return;
	}
	if (c->opt->last && task->wait) /* a long wait outlives its segment */
		task->written->time = 0;
	r->written_size += deep->bytes.size - task->written->stack.bytes.size;
	deep_delta_put(records, task->written, deep, priv);
	rate_limit_spend(&r->deep_bytes, priv->time, BYTE_COST * (records->size - before));
}

void readings_put(struct capture *c, struct task *task, const struct reading *reading,
		  uint64_t time, struct pd_buffer *records)
{
	struct pd_private priv = { PD_PRIVATE_FRAMES, time - 1, task->process->pid, task->tid,
				   .data = { 0 } };

	if (!reading || !batch_has_room(&c->batch))
		return;
	forget_earlier(c, time);
	if (reading->has_frames && reading->frames.stack.frames.count)
		put_frames(c, &reading->frames, &priv, records);
	priv.kind = PD_PRIVATE_STACK;
	if (reading->deep.bytes.size && records == &c->batch.records)
		put_deep_stack(c, task, &reading->deep, &priv);
}

void readings_note_denial(struct capture *c, int32_t pid, const struct runtime *runtime)
{
	if (!c->readings->has_warned)
		pd_warn("no permission to read the memory of process %d, so it shows no %s "
			"frames; " REMOTE_DENIED_CURE,
			pid, runtime->name);
	c->readings->has_warned = true;
}

void readings_count(struct capture *c, const struct task *task, const struct reading *reading,
		    enum pd_loss cause)
{
	const struct process *process = task->process;
	uint64_t *amounts = c->losses.amounts;

	cause = process->presence == RUNTIME_DENIED    ? PD_LOSS_DENIED
		: process->presence == RUNTIME_UNKNOWN ? PD_LOSS_UNKNOWN_RUNTIME
		: reading			       ? reading->failure
						       : cause;
	amounts[cause] += cause != 0;
	if (!process->runtime)
		return;
	amounts[PD_LOSS_READINGS]++;
	amounts[PD_LOSS_REFUSED] += !reading || !reading->has_frames;
	if (cause == PD_LOSS_DENIED)
		readings_note_denial(c, process->pid, runtimes[process->runtime->number]);
}

bool readings_want_deep_stack(const struct capture *c, const struct perf_event_attr *attr,
			      const struct pd_sample *sample)
{
	return call_graph_is_whole(&c->opt->call_graph) && deep_stack_is_likely(attr, sample);
}

/* Later stages take that time out of the thread's waits and calls. */
static void put_reader_time(struct capture *c, struct task *task, const struct reading *reading)
{
	struct pd_buffer *records = &c->batch.records;
	struct pd_private priv = { PD_PRIVATE_READER, reading->ended, reading->thread.pid,
				   task->tid, .data = { 0 } };

	if (!reading->held || task->reader_left == reading->ended || !batch_has_room(&c->batch) ||
	    !(c->opt->switch_events || c->opt->calls.count || c->opt->syscalls.count))
		return;

	size_t start = pd_private_begin(records, &priv);

	pd_put_varint(records, reading->held);
	pd_private_end(records, start);
	task->reader_left = reading->ended;
}

static bool take_sample(struct capture *c, void *state, struct item *item)
{
	const struct pd_sample *sample = &item->fields;
	struct task *task = item->task;
	enum pd_loss cause = 0;

	(void)state;
	if (!item->event->is_read || !task || !sample->user_regs.abi)
		return true;
	item->reading = remote_reader_find(c->reader, item->buffer->owner->cpu, sample);
	if (item->reading)
		put_reader_time(c, task, item->reading);
	else if (task->process->runtime ||
		 (event_is_spaced(item->event) &&
		  readings_want_deep_stack(c, &item->event->attr, sample)))
		cause =
		    remote_reader_cause(c->reader, item->buffer->owner->cpu, item->event, sample);
	if (item->event->is_hidden) /* a wakeup, which may not be kept */
		return true;
	readings_put(c, task, item->reading, sample->time, &c->batch.records);
	readings_count(c, task, item->reading, cause);
	return true;
}

static void close_step(struct capture *c, void *state)
{
	struct readings *r = state;

	if (c->losses.amounts[PD_LOSS_READINGS])
		pd_note("%" PRIu64 " of %" PRIu64 " samples of a runtime lack its frames",
			c->losses.amounts[PD_LOSS_REFUSED], c->losses.amounts[PD_LOSS_READINGS]);
	pd_functions_free(&r->functions);
	pd_runtime_stack_free(&r->stack);
	free(r);
}

const struct step readings_step = {
	open_step,
	take_sample,
	.forget = forget,
	.close = close_step,
};
