/* The memory of a Python process.  Its first byte chooses the version. */
#include "pdrecord/python/python.h"
#include "t/fuzz/remote.h"

enum { RUNTIME_AT = 8, CODE_TYPE = 1, DESCRIPTOR = 1 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	unsigned char *memory = map_input(data, size);
	static struct view view;
	struct py_image image = { .runtime = BASE + RUNTIME_AT, .code_type = CODE_TYPE };
	struct py_thread thread = { .descriptor = DESCRIPTOR };
	struct py_stack stack = { 0 };
	struct py_texts texts = { 0 };
	struct named_frames named = { 0 };

	bool known =
	    py_layout_of(&image.layout, 0x030000f0 | (uint32_t)*memory << 16, memory + RUNTIME_AT);

	for (int turn = 0; known && turn < 2; turn++) { /* the second knows the thread's state */
		view_begin(&view, (struct remote_thread){ getpid(), getpid() });
		named_frames_clear(&named);
		py_find_frames(&view, &image, &thread, &stack);
		if (!view.failed)
			py_name_frames(&view, &image, &stack, &texts, &named);
		check_frames(&named);
	}
	munmap(memory, SIZE);
	free(stack.frames.items);
	py_texts_free(&texts);
	named_frames_free(&named);
	return 0;
}
