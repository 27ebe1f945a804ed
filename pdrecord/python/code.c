/*
 * The names, files and lines of frames.  They are read anew each time: a code object, its strings
 * and its table may all be freed, and others take the same addresses, between two samples.
 */
#include "pdrecord/python/python.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/utf8.h"

enum {
	TEXT_MAX = 1024,     /* characters; a longer text ends in "..." */
	LINES_MAX = 1 << 22, /* bytes of all tables in one reading; further frames have no line */
	GROUP = 64,	     /* frames whose objects are fetched together */
	USUAL_SIZE = 128,    /* of a string or a table */
};

struct code_reader {
	struct view *view;
	const struct py_image *image;
	const uint16_t *at;
	struct py_texts *texts;
	size_t lines_left;
	uint64_t code; /* whose texts are at hand */
	uint32_t first_line;
	bool is_shim, lacks_lines;
};

/* Python keeps a byte of a path that is not UTF-8 as a lone surrogate. */
static void put_character(struct pd_buffer *out, uint32_t c)
{
	if (c >= 0xdc80 && c <= 0xdcff)
		pd_put(out, &(unsigned char){ (unsigned char)c }, 1);
	else
		pd_put_character(out, c);
}

struct string_state { /* the bit fields that follow `interned` */
	unsigned width;
	bool compact, ascii;
};

static struct string_state state_of(const struct code_reader *n, uint64_t string)
{
	const struct py_layout *l = &n->image->layout;
	uint32_t bits = (uint32_t)view_int(n->view, string + n->at[STRING_STATE]);
	unsigned skipped = l->free_threaded && l->minor >= 14 ? 8 : 2;

	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		return (struct string_state){ bits >> (29 - skipped) & 7,
					      bits >> (28 - skipped) & 1,
					      bits >> (27 - skipped) & 1 };
	return (struct string_state){ bits >> skipped & 7, bits >> (skipped + 3) & 1,
				      bits >> (skipped + 4) & 1 };
}

static void put_string(const struct code_reader *n, uint64_t string, struct pd_buffer *out)
{
	struct string_state state = state_of(n, string);
	uint64_t length = view_word(n->view, string + n->at[STRING_LENGTH]);
	uint64_t data = string + n->at[STRING_ASCII];
	size_t count = (size_t)MIN(length, TEXT_MAX);
	union {
		uint8_t narrow[TEXT_MAX];
		uint16_t middle[TEXT_MAX];
		uint32_t wide[TEXT_MAX];
	} text;

	if (state.width != 1 && state.width != 2 && state.width != 4) {
		n->view->failed = true;
		return;
	}
	if (!state.compact || !state.ascii)
		data += n->image->layout.minor < 12 ? 24 : 16;
	view_read(n->view, state.compact ? data : view_word(n->view, data), &text,
		  count * state.width);
	if (state.ascii && state.width == 1)
		pd_put(out, text.narrow, count);
	else
		for (size_t i = 0; i < count; i++)
			put_character(out, state.width == 1   ? text.narrow[i]
					   : state.width == 2 ? text.middle[i]
							      : text.wide[i]);
	pd_put(out, "...", count < length ? 3 : 0);
	pd_put(out, "", 1);
}

static void read_code(struct code_reader *n, uint64_t code)
{
	struct py_texts *t = n->texts;
	uint64_t name = view_word(n->view, code + n->at[CODE_NAME]);
	uint64_t file = view_word(n->view, code + n->at[CODE_FILE]);
	uint64_t lines = view_word(n->view, code + n->at[CODE_LINES]);
	uint64_t size = view_word(n->view, lines + n->at[BYTES_SIZE]);

	n->view->failed |= view_word(n->view, code + n->at[OBJECT_TYPE]) != n->image->code_type;
	n->code = code;
	n->first_line = (uint32_t)view_int(n->view, code + n->at[CODE_FIRST_LINE]);
	/* From 3.13, a frame with no source lies under __init__, to check what that returns. */
	n->is_shim = name == file && !n->first_line;
	t->name.size = t->file.size = t->lines.size = 0;
	pd_put(&t->name, "py::", 4);
	put_string(n, name, &t->name);
	put_string(n, file, &t->file);
	t->name.data[t->name.size - 1] = ':';
	pd_put(&t->name, t->file.data, t->file.size);
	n->lacks_lines = size > n->lines_left;
	size = n->lacks_lines ? 0 : size;
	view_read(n->view, lines + n->at[BYTES_DATA], pd_extend(&t->lines, (size_t)size),
		  (size_t)size);
}

/* In bytes; below 0 in a frame that has not begun. */
static int64_t offset_of(const struct code_reader *n, const struct py_frame *frame)
{
	uint64_t start = frame->code + n->at[CODE_INSTRUCTIONS];

	if (!n->at[CODE_INSTRUCTIONS])
		return (int64_t)frame->instruction * (n->image->layout.minor == 9 ? 1 : 2);
	if (frame->copy) /* the pointers follow their number */
		start = view_word(n->view, view_word(n->view, frame->code + n->at[CODE_COPIES]) +
					       sizeof(uint64_t) * (1 + (uint64_t)frame->copy));
	return (int64_t)(frame->instruction - start);
}

static uint32_t line_of(struct code_reader *n, const struct py_frame *frame)
{
	const struct pd_buffer *table = &n->texts->lines;
	int64_t offset = offset_of(n, frame);

	if (offset < 0)
		return n->first_line;
	if (n->lacks_lines || table->size > n->lines_left)
		return 0;
	n->lines_left -= table->size;
	return py_line_at(
	    n->image->layout.minor,
	    (struct pd_cursor){ .pos = table->data, .end = table->data + table->size },
	    n->first_line, (uint64_t)offset);
}

static void announce(const struct code_reader *n, const struct py_frame *frames, size_t count)
{
	static const enum py_field parts[] = { CODE_NAME, CODE_FILE, CODE_LINES };

	for (size_t i = 0; i < count; i++)
		view_announce(n->view, frames[i].code, n->at[CODE_LINES] + sizeof(uint64_t));
	for (size_t i = 0; i < count; i++)
		for (size_t part = 0; part < PD_COUNT(parts); part++)
			view_announce(n->view,
				      view_word(n->view, frames[i].code + n->at[parts[part]]),
				      USUAL_SIZE);
}

void py_name_frames(struct view *v, const struct py_image *image, const struct py_stack *stack,
		    struct py_texts *texts, struct named_frames *named)
{
	struct code_reader n = { v, image, image->layout.at, texts, .lines_left = LINES_MAX };
	uint32_t line = 0;

	for (size_t i = 0; i < stack->frames.count && !named->stack.is_cut; i++) {
		const struct py_frame *frame = &stack->frames.items[i];
		bool same_code = i && frame->code == n.code;

		if (i % GROUP == 0)
			announce(&n, frame, MIN(GROUP, stack->frames.count - i));
		if (!same_code)
			read_code(&n, frame->code);
		if (!same_code || frame->instruction != frame[-1].instruction)
			line = line_of(&n, frame);
		if (v->failed)
			return;

		struct pd_function function = { PYTHON_DSO, (const char *)texts->name.data,
						(const char *)texts->file.data, "" };

		if (!n.is_shim)
			named_frames_add(named, function, line, frame->anchor);
	}
	named->stack.is_cut |= stack->cut;
}

void py_texts_free(struct py_texts *texts)
{
	free(texts->name.data);
	free(texts->file.data);
	free(texts->lines.data);
}
