#include "pdhist/model/runtime_frames.h"

#include <stdlib.h>

bool runtime_functions_take(struct runtime_functions *functions, struct pd_private priv)
{
	if (priv.kind == PD_PRIVATE_RUNTIMES) {
		functions->sought.size = 0;
		pd_put(&functions->sought, priv.data.pos, pd_left(&priv.data));
		return true;
	}

	uint64_t id = pd_varint(&priv.data);
	struct pd_function function = pd_parse_function(&priv.data);

	if (priv.data.overrun)
		return false;

	uint32_t *number = pd_alloc(1, sizeof(*number));

	*number = pd_functions_add(&functions->all, function);
	free(pd_map_set(&functions->numbers, id, number));
	return true;
}

struct pd_function runtime_function(const struct runtime_functions *functions, uint32_t number)
{
	const struct pd_buffer *text = &functions->all.text;
	size_t start = functions->all.starts.items[number];
	struct pd_cursor c = pd_cursor_of(text->data + start, text->size - start);

	return pd_parse_function(&c);
}

bool runtime_was_sought(const struct runtime_functions *functions, const char *dso)
{
	return functions->sought.size &&
	       memmem(functions->sought.data, functions->sought.size, dso, strlen(dso) + 1);
}

void runtime_functions_free(struct runtime_functions *functions)
{
	pd_functions_free(&functions->all);
	pd_map_free(&functions->numbers, free);
	free(functions->sought.data);
}

/* The start of a recording by --last may lack a function's names.  Its frames are then not used. */
static bool parse_frames(struct pd_cursor data, const struct runtime_functions *functions,
			 struct pd_runtime_stack *stack)
{
	bool is_sound = pd_parse_runtime_stack(data, stack);

	for (size_t n = 0; n < stack->frames.count; n++) {
		const uint32_t *number =
		    pd_map_get(&functions->numbers, stack->frames.items[n].function);

		if (number)
			stack->frames.items[n].function = *number;
		else
			stack->frames.count = 0;
	}
	return is_sound;
}

static bool parse_named_frames(struct pd_cursor data, struct runtime_functions *functions,
			       struct pd_runtime_stack *stack)
{
	stack->frames.count = stack->ranges.count = 0;
	stack->is_cut = pd_varint(&data) & 1;
	stack->loop = pd_varint(&data);
	stack->loop_size = pd_varint(&data);

	uint64_t size = pd_varint(&data), anchor = 0;
	const char *text = pd_take(&data, size, 1);

	if (data.overrun || !size || text[size - 1])
		return false;
	for (uint64_t left = pd_varint(&data); left; left--) {
		uint64_t name = pd_varint(&data), file = pd_varint(&data), line = pd_varint(&data);

		anchor += pd_varint(&data);
		if (data.overrun || name >= size || file >= size)
			return false;

		char *whole = pd_format("%s:%s", text + name, text + file);
		uint32_t function = pd_functions_add(
		    &functions->all, (struct pd_function){ text, whole, text + file, "" });

		*PD_PUSH(stack->frames) =
		    (struct pd_runtime_frame){ anchor, function, (uint32_t)line };
		free(whole);
	}
	return !data.overrun;
}

bool thread_frames_take(struct thread_frames *frames, struct runtime_functions *functions,
			struct pd_private priv)
{
	bool is_sound = priv.kind == PD_PRIVATE_FRAMES
			    ? parse_frames(priv.data, functions, &frames->stack)
			    : parse_named_frames(priv.data, functions, &frames->stack);

	frames->time = priv.time;
	frames->stack.frames.count *= is_sound;
	return is_sound;
}
