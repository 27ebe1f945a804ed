/* Making a sample of a blocked thread, from /proc and its stack memory. */
#include "pdrecord/wait/wait.h"

#include <inttypes.h>

#include "common/base/message.h"
#include "common/record/encode.h"
#include "common/record/timing.h"
#include "pdrecord/remote_reader/readings.h"

/* False, with errno, if the thread runs or cannot be read. */
static bool put_sample(struct pd_buffer *b, const struct perf_event_attr *attr,
		       struct remote_thread thread)
{
	struct pd_sample s = { .id = PD_BLOCKED_ID, .pid = thread.pid, .tid = thread.tid };
	uint64_t registers[REGISTERS_MAX] = { 0 }, sp;
	unsigned char dump[DUMP_MAX];

	if (!remote_blocked_at(thread, &sp, &s.ip))
		return false;
	if (attr->sample_stack_user) {
		registers[register_place(attr, REGISTER_SP)] = sp;
		registers[register_place(attr, REGISTER_PC)] = s.ip;
		/* Nothing else says how wide the thread's words are. */
		s.user_regs.abi =
		    (sp | s.ip) > UINT32_MAX ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32;
		s.user_regs.values =
		    (struct pd_items){ (unsigned char *)registers,
				       (uint64_t)__builtin_popcountll(attr->sample_regs_user) };
		s.stack = (struct pd_items){ dump, remote_read(thread, sp, dump,
							       attr->sample_stack_user) };
		if (!s.stack.count)
			return false;
	}
	pd_put_sample(b, attr, PERF_RECORD_MISC_USER, &s);
	return true;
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

static bool is_runnable(struct remote_thread thread)
{
	uint64_t sp, pc;

	return !remote_blocked_at(thread, &sp, &pc) && errno == EAGAIN;
}

bool blocked_wants_look(const struct blocked_reader *b, const struct wait *wait)
{
	return !wait->is_preempted && (!wait->sample.size || b->has_met_runnable);
}

void blocked_read(struct blocked_reader *b, struct capture *c, struct wait *wait)
{
	struct remote_thread thread = { wait->task->process->pid, wait->task->tid };

	wait->is_read = true;
	if (!wait->sample.size)
		wait->event = event_list_made_up(c->events, PD_BLOCKED_ID);
	else if (blocked_wants_look(b, wait) && is_runnable(thread))
		wait->runnable_at = pd_clock_read(c->opt->clock);
	if (wait->sample.size || put_sample(&wait->sample, &wait->event->attr, thread)) {
		if (c->reader)
			add_reading(b, c, wait);
		wait->read_until = pd_clock_read(c->opt->clock);
	} else if (errno == EAGAIN) {
		wait->runnable_at = pd_clock_read(c->opt->clock);
		b->has_met_runnable = true;
	} else if (remote_was_denied() && !b->denied++) {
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
