#include "common/record/runtime_frames.h"

#include <stdlib.h>

enum { RANGES_MAX = 512, FRAME_SIZE_MAX = 3 * PD_VARINT_MAX };

void pd_put_function(struct pd_buffer *b, struct pd_function function)
{
	pd_put(b, function.dso, strlen(function.dso) + 1);
	pd_put(b, function.name, strlen(function.name) + 1);
	pd_put(b, function.file, strlen(function.file) + 1);
	pd_put(b, function.variant, strlen(function.variant) + 1);
}

struct pd_function pd_parse_function(struct pd_cursor *c)
{
	struct pd_function function;

	function.dso = pd_cstr(c);
	function.name = pd_cstr(c);
	function.file = pd_cstr(c);
	function.variant = pd_left(c) ? pd_cstr(c) : "";
	return function;
}

uint32_t pd_functions_add(struct pd_functions *all, struct pd_function function)
{
	size_t start = all->text.size;

	pd_put_function(&all->text, function);

	const unsigned char *text = all->text.data;
	size_t size = all->text.size - start;
	struct pd_probe probe = pd_index_probe(&all->index, pd_hash_bytes(text + start, size));

	for (uint32_t n; pd_index_next(&all->index, &probe, &n);) {
		if (memcmp(text + all->starts.items[n], text + start, size) == 0) {
			all->text.size = start;
			return n;
		}
	}
	pd_index_add(&all->index, &probe, all->starts.count);
	*PD_PUSH(all->starts) = start;
	return (uint32_t)all->starts.count - 1;
}

void pd_functions_free(struct pd_functions *all)
{
	free(all->text.data);
	free(all->starts.items);
	pd_index_free(&all->index);
	*all = (struct pd_functions){ 0 };
}

void pd_put_runtime_stack(struct pd_buffer *b, const struct pd_runtime_stack *stack)
{
	size_t start = b->size, ranges = stack->ranges.count, n = 0;
	size_t end = start + PD_RECORD_MAX - PD_PRIVATE_SIZE - FRAME_SIZE_MAX - 8;

	ranges = ranges < RANGES_MAX ? ranges : RANGES_MAX;
	pd_put_varint(b, stack->is_cut || ranges < stack->ranges.count);
	pd_put_varint(b, stack->loop);
	pd_put_varint(b, stack->loop_size);
	pd_put_varint(b, ranges);
	for (size_t i = 0; i < ranges; i++) {
		pd_put_varint(b, stack->ranges.items[i].start);
		pd_put_varint(b, stack->ranges.items[i].sp);
		pd_put_varint(b, stack->ranges.items[i].pc);
		pd_put_varint(b, stack->ranges.items[i].fp);
	}
	for (uint64_t anchor = 0; n < stack->frames.count && b->size < end; n++) {
		pd_put_varint(b, stack->frames.items[n].function);
		pd_put_varint(b, stack->frames.items[n].line);
		pd_put_varint(b, stack->frames.items[n].anchor - anchor);
		anchor = stack->frames.items[n].anchor;
	}
	pd_put_varint(b, 0); /* no function has this id */
	b->data[start] |= n < stack->frames.count;
}

bool pd_parse_runtime_stack(struct pd_cursor data, struct pd_runtime_stack *stack)
{
	stack->frames.count = stack->ranges.count = 0;
	stack->is_cut = pd_varint(&data) & 1;
	stack->loop = pd_varint(&data);
	stack->loop_size = pd_varint(&data);
	for (uint64_t left = pd_varint(&data); left && !data.overrun; left--) {
		struct pd_generated_range *range = PD_PUSH(stack->ranges);

		range->start = pd_varint(&data);
		range->sp = pd_varint(&data);
		range->pc = pd_varint(&data);
		range->fp = pd_varint(&data);
	}
	for (uint64_t id, anchor = 0; (id = pd_varint(&data));) {
		uint32_t line = (uint32_t)pd_varint(&data);

		anchor += pd_varint(&data);
		*PD_PUSH(stack->frames) = (struct pd_runtime_frame){ anchor, (uint32_t)id, line };
	}
	return !data.overrun;
}

void pd_runtime_stack_free(struct pd_runtime_stack *stack)
{
	free(stack->frames.items);
	free(stack->ranges.items);
	*stack = (struct pd_runtime_stack){ 0 };
}
