#include "pdrecord/remote/runtime.h"

#include <stdlib.h>
#include <sys/param.h>

enum { FRAMES_MAX = 1 << 14, NAMES_MAX = 4 << 20, STACK_AT_ONCE = 16 << 10 };

struct frame_registers sampled_registers(const struct sampled_thread *thread)
{
	return (struct frame_registers){ thread->registers[REGISTER_PC],
					 thread->registers[REGISTER_SP],
					 thread->registers[REGISTER_FP] };
}

uint64_t sampled_stack_word(const struct sampled_thread *thread, uint64_t address, uint64_t end)
{
	uint64_t sp = thread->registers[REGISTER_SP], offset = address - sp;

	if (address < sp || address >= end || address % 8)
		return 0;
	if (offset < thread->dump.count && thread->dump.count - offset >= 8)
		return pd_load64(thread->dump.data + offset);
	view_read_ahead(thread->memory, address, (size_t)MIN(end - address, STACK_AT_ONCE));
	return view_word(thread->memory, address);
}

struct frame_registers sampled_caller(const struct sampled_thread *thread, uint64_t fp,
				      uint64_t end)
{
	return (struct frame_registers){ sampled_stack_word(thread, fp + 8, end), fp + 16,
					 sampled_stack_word(thread, fp, end) };
}

bool named_frames_equal(const struct named_frames *a, const struct named_frames *b)
{
	size_t size = a->stack.frames.count * sizeof(*a->stack.frames.items);

	return a->stack.frames.count == b->stack.frames.count && a->names.size == b->names.size &&
	       (!size || (memcmp(a->stack.frames.items, b->stack.frames.items, size) == 0 &&
			  memcmp(a->names.data, b->names.data, a->names.size) == 0));
}

void named_frames_clear(struct named_frames *frames)
{
	frames->stack = (struct pd_runtime_stack){ frames->stack.frames, frames->stack.ranges,
						   .is_cut = false };
	frames->stack.frames.count = frames->stack.ranges.count = frames->names.size = 0;
}

void named_frames_free(struct named_frames *frames)
{
	pd_runtime_stack_free(&frames->stack);
	free(frames->names.data);
}

void named_frames_append(struct named_frames *frames, const struct named_frames *more,
			 uint64_t anchor)
{
	frames->stack.is_cut |=
	    frames->stack.frames.count + more->stack.frames.count > FRAMES_MAX ||
	    frames->names.size > NAMES_MAX;
	if (frames->stack.is_cut)
		return;
	for (size_t n = 0; n < more->stack.frames.count; n++) {
		struct pd_runtime_frame frame = more->stack.frames.items[n];

		*PD_PUSH(frames->stack.frames) = (struct pd_runtime_frame){
			anchor, (uint32_t)frames->names.size + frame.function, frame.line
		};
	}
	pd_put(&frames->names, more->names.data, more->names.size);
}

bool named_frames_add(struct named_frames *frames, struct pd_function function, uint32_t line,
		      uint64_t anchor)
{
	frames->stack.is_cut |=
	    frames->stack.frames.count == FRAMES_MAX || frames->names.size > NAMES_MAX;
	if (frames->stack.is_cut)
		return false;
	*PD_PUSH(frames->stack.frames) =
	    (struct pd_runtime_frame){ anchor, (uint32_t)frames->names.size, line };
	pd_put_function(&frames->names, function);
	return true;
}
