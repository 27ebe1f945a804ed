/* Making a sample of a blocked thread, from /proc and its stack memory. */
#include "pdrecord/wait/wait.h"

#include <inttypes.h>

#include "common/base/message.h"
#include "common/record/encode.h"
#include "common/record/timing.h"
#include "pdrecord/remote_reader/readings.h"

/* It puts nothing, and sets errno, if the stack cannot be read. */
static void put_sample(struct pd_buffer *b, const struct perf_event_attr *attr,
		       struct remote_thread thread, uint64_t sp, uint64_t pc)
{
	struct pd_sample s = {
		.id = PD_BLOCKED_ID, .pid = thread.pid, .tid = thread.tid, .ip = pc
	};
	uint64_t registers[REGISTERS_MAX] = { 0 };
	unsigned char dump[DUMP_MAX];

	if (attr->sample_stack_user) {
		registers[register_place(attr, REGISTER_SP)] = sp;
		registers[register_place(attr, REGISTER_PC)] = pc;
		/* Nothing else says how wide the thread's words are. */
		s.user_regs.abi =
		    (sp | pc) > UINT32_MAX ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32;
		s.user_regs.values =
		    (struct pd_items){ (unsigned char *)registers,
				       (uint64_t)__builtin_popcountll(attr->sample_regs_user) };
		s.stack = (struct pd_items){ dump, remote_read(thread, sp, dump,
							       attr->sample_stack_user) };
		if (!s.stack.count)
			return;
	}
	pd_put_sample(b, attr, PERF_RECORD_MISC_USER, &s);
}

static void add_reading(struct blocked_reader *b, struct capture *c, struct wait *wait)
{
	const struct found_runtime *runtime = wait->task->process->runtime;
	const struct perf_event_attr *attr = &wait->event->attr;
	struct pd_record rec = pd_record_at(wait->sample.data);
	struct pd_sample sample;

	pd_parse_sample(capture_layout(c, wait->event), &rec, &sample);

	bool is_deep = readings_want_deep_stack(c, attr, &sample);

	if (!sample.user_regs.abi || (!runtime && !is_deep))
		return;
	b->cache = b->cache ? b->cache : reading_cache_new();
	wait->reading = pd_alloc(1, sizeof(*wait->reading));
	if (runtime)
		reading_add_frames(wait->reading, b->cache, runtime, attr, &sample);
	if (is_deep)
		reading_add_deep_stack(wait->reading, b->cache, attr, &sample);
}

bool blocked_wants_look(const struct blocked_reader *b, const struct wait *wait)
{
	return !wait->is_preempted && (!wait->sample.size || b->has_met_runnable);
}

void blocked_read(struct blocked_reader *b, struct capture *c, struct wait *wait)
{
	struct remote_thread thread = { wait->task->process->pid, wait->task->tid };
	uint64_t sp = 0, pc = 0;
	enum remote_state state =
	    blocked_wants_look(b, wait) ? remote_state_of(thread, &sp, &pc) : REMOTE_UNKNOWN;

	wait->is_read = true;
	if (state == REMOTE_RUNNABLE) {
		wait->runnable_at = pd_clock_read(c->opt->clock);
		b->has_met_runnable = true;
	} else if (state == REMOTE_BLOCKED && !wait->sample.size) {
		wait->event = event_list_made_up(c->events, PD_BLOCKED_ID);
		put_sample(&wait->sample, &wait->event->attr, thread, sp, pc);
	}
	if (wait->sample.size) {
		if (c->reader)
			add_reading(b, c, wait);
		wait->read_until = pd_clock_read(c->opt->clock);
	} else if (state != REMOTE_RUNNABLE && remote_was_denied() && !b->denied++) {
		b->first_denied = thread.pid;
	}
}

void blocked_reader_finish(struct blocked_reader *b)
{
	if (b->denied)
		pd_warn("no permission to read the memory of process %d, which cost %" PRIu64
			" stacks of waits; " REMOTE_DENIED_CURE,
			b->first_denied, b->denied);
	if (b->cache)
		reading_cache_free(b->cache);
}
