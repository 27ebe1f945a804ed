#include "pdrecord/node/walk.h"

#include <stdlib.h>

enum { DEPTH_MAX = 1 << 15, SCAN_WORDS = 32, BUILTINS_SIZE_MAX = 8 << 20 };

/* A frame that is not JavaScript's has twice its type in place of a context. */
enum { MARKER_ENTRY = 2, MARKER_CONSTRUCT_ENTRY = 4, MARKER_MAX = 128 };

/* On x86-64. */
enum { ENTRY_NEXT_EXIT = -64, REGISTER_OFFSET = 17, REGISTER_BYTECODE = 20 };

/* A frame's pc is 0 if it is unknown. */
struct cursor {
	struct frame_registers at;
	uint64_t callee_sp;
	uint64_t start; /* of the run's range; 0 until it has a frame to name */
};

static uint64_t stack_word(const struct js_walk *w, uint64_t address)
{
	return sampled_stack_word(w->thread, address, w->entry_fp + 16);
}

static uint64_t slot_word(const struct js_walk *w, uint64_t fp, enum v8_entry slot)
{
	return stack_word(w, fp + (uint64_t)w->heap.v8->at[slot]);
}

bool js_is_entry_frame(const struct v8 *v8, const struct sampled_thread *thread, uint64_t fp)
{
	uint64_t marker = sampled_stack_word(thread, fp + (uint64_t)v8->at[V8_FRAME_MARKER], fp);

	return marker == MARKER_ENTRY || marker == MARKER_CONSTRUCT_ENTRY;
}

/* The builtins are in V8's binary, and may be mapped again at the end of the generated code. */
static bool is_builtin(const struct js_walk *w, uint64_t pc)
{
	return pc - w->heap.v8->text < w->heap.v8->text_size ||
	       pc - w->builtins < BUILTINS_SIZE_MAX;
}

static struct js_frame frame_at(const struct js_walk *w, uint64_t fp, uint64_t pc)
{
	return (struct js_frame){ .pc = is_builtin(w, pc) ? 0 : pc,
				  .function = slot_word(w, fp, V8_FRAME_FUNCTION),
				  .bytecode = slot_word(w, fp, V8_FRAME_BYTECODE),
				  .bytecode_offset = slot_word(w, fp, V8_FRAME_OFFSET) };
}

static bool is_interpreted(const struct js_walk *w, const struct js_frame *frame)
{
	return !frame->pc && heap_object_of(&w->heap, frame->bytecode, V8_TYPE_BYTECODE);
}

static void add(struct js_walk *w, struct cursor *c, uint64_t start, struct js_frame frame,
		const char *label)
{
	frame.is_interrupted = frame.pc == w->thread->registers[REGISTER_PC];
	*PD_PUSH(w->frames) = (struct walked_frame){ frame, label, w->named->stack.ranges.count };
	c->start = c->start ? c->start : start;
}

static struct frame_registers caller_of(const struct js_walk *w, uint64_t fp)
{
	return sampled_caller(w->thread, fp, w->entry_fp + 16);
}

static void end_run(struct js_walk *w, struct cursor *c, struct frame_registers caller)
{
	if (c->start)
		*PD_PUSH(w->named->stack.ranges) =
		    (struct pd_generated_range){ c->start, caller.sp, caller.pc, caller.fp };
	c->start = 0;
}

/* Whether x86-64 has a call, direct or not, that ends at pc. */
static bool follows_call(const struct js_walk *w, uint64_t pc)
{
	unsigned char code[6];

	view_read(w->heap.memory, pc - sizeof(code), code, sizeof(code));
	return code[1] == 0xe8 || (code[4] == 0xff && code[5] >> 3 == 0x1a) ||
	       (code[3] == 0xff && code[4] >> 3 == 0x0a) ||
	       (code[0] == 0xff && code[1] >> 3 == 0x12);
}

/* Code with no frame of its own has left the return address of the frame at fp near the top. */
static uint64_t find_return(struct js_walk *w, struct frame_registers at)
{
	struct js_frame frame = frame_at(w, at.fp, 0);

	for (uint64_t slot = at.sp; slot < at.fp && slot < at.sp + 8 * (uint64_t)SCAN_WORDS;
	     slot += 8) {
		uint64_t pc = stack_word(w, slot);

		if (is_builtin(w, pc) && is_interpreted(w, &frame))
			return 0;
		if (pc >> 16 && !(pc >> 47) && !is_builtin(w, pc) && follows_call(w, pc) &&
		    js_code_runs(&w->heap, js_code_at(&w->code, &w->heap, pc - 1), &frame))
			return pc;
	}
	return 0;
}

/*
 * What an interpreted frame calls is the handler of its bytecode, which counts as that frame.  A
 * handler keeps its place in registers, and saves it only to make a call.
 */
static void add_js_frame(struct js_walk *w, struct cursor *c)
{
	const uint64_t *registers = w->thread->registers;
	uint64_t pc = c->at.pc ? c->at.pc : find_return(w, c->at);
	struct js_frame frame = frame_at(w, c->at.fp, pc ? pc - 1 : 0);
	bool takes_callee = !c->start && is_interpreted(w, &frame);
	bool is_frameless = !c->at.pc && c->at.sp == registers[REGISTER_SP];

	if (takes_callee && c->callee_sp == registers[REGISTER_SP] &&
	    registers[REGISTER_BYTECODE] == frame.bytecode &&
	    registers[REGISTER_OFFSET] <= INT32_MAX)
		frame.bytecode_offset = registers[REGISTER_OFFSET] << 32;
	add(w, c, takes_callee ? c->callee_sp : c->at.sp + (is_frameless && pc ? 8 : 0), frame,
	    NULL);
}

/* False if it stops short of the first entry frame. */
static bool walk(struct js_walk *w, struct cursor *c)
{
	for (size_t depth = 0; depth < DEPTH_MAX && c->at.fp >= c->at.sp && c->at.fp <= w->entry_fp;
	     depth++) {
		uint64_t fp = c->at.fp, marker = slot_word(w, fp, V8_FRAME_MARKER);
		struct frame_registers caller = caller_of(w, fp);

		if (js_is_entry_frame(w->heap.v8, w->thread, fp)) {
			uint64_t exit_fp = stack_word(w, fp + (uint64_t)ENTRY_NEXT_EXIT);

			end_run(w, c, caller);
			if (fp == w->entry_fp || exit_fp <= fp)
				return fp == w->entry_fp;
			*c = (struct cursor){ { 0, exit_fp, exit_fp }, exit_fp, 0 };
			continue;
		}
		if (marker & 1 && slot_word(w, fp, V8_FRAME_FUNCTION))
			add_js_frame(w, c);
		else if (marker == w->heap.v8->version.marker_wasm)
			add(w, c, c->at.sp, (struct js_frame){ 0 }, "(wasm)");
		else if (marker > MARKER_MAX && !(marker & 1))
			return false;
		c->callee_sp = c->at.sp;
		c->at = caller;
	}
	return false;
}

/* A regular expression is called as C is, so it is a run of its own. */
static void add_regexp(struct js_walk *w, struct frame_registers top, uint64_t exit_fp)
{
	uint64_t marker = top.fp < exit_fp ? slot_word(w, top.fp, V8_FRAME_MARKER) : 0;
	struct cursor c = { 0 };

	if (marker > MARKER_CONSTRUCT_ENTRY && marker <= MARKER_MAX && !is_builtin(w, top.pc) &&
	    js_code_at(&w->code, &w->heap, top.pc).kind == CODE_REGEXP) {
		add(w, &c, top.sp, (struct js_frame){ 0 }, "(regexp)");
		end_run(w, &c, caller_of(w, top.fp));
	}
}

/* Generated code that is interrupted in its prologue or epilogue has no frame, or half of one. */
static struct cursor leave_generated(struct js_walk *w, struct frame_registers top)
{
	struct cursor c = { { 0, top.sp, top.fp }, top.sp, 0 };
	struct js_frame frame = frame_at(w, top.fp, top.pc);
	uint64_t marker = slot_word(w, top.fp, V8_FRAME_MARKER);

	if (marker == w->heap.v8->version.marker_wasm)
		return c;

	struct js_code code = js_code_at(&w->code, &w->heap, top.pc);

	if (marker & 1 && js_code_runs(&w->heap, code, &frame))
		c.at.pc = top.pc + 1;
	else if (code.kind > CODE_BASELINE)
		add(w, &c, top.sp, (struct js_frame){ .pc = top.pc }, NULL);
	return c;
}

static struct cursor first_frame(struct js_walk *w, uint64_t isolate)
{
	const struct v8_version *at = &w->heap.v8->version;
	struct view *v = w->heap.memory;
	struct frame_registers top = sampled_registers(w->thread);
	uint64_t exit_fp = view_word(v, isolate + at->exit_fp);
	uint64_t fp = exit_fp ? exit_fp : view_word(v, isolate + at->fast_call_fp);

	if (fp >= top.sp) {
		add_regexp(w, top, fp);
		return (struct cursor){
			{ exit_fp ? 0 : view_word(v, isolate + at->fast_call_pc), fp, fp }, fp, 0
		};
	}
	return is_builtin(w, top.pc) ? (struct cursor){ { 0, top.sp, top.fp }, top.sp, 0 }
				     : leave_generated(w, top);
}

/* A frame that cannot be named cuts the stack there.  Each is anchored at the end of its run. */
static void name_frames(struct js_walk *w)
{
	struct pd_runtime_stack *stack = &w->named->stack;

	for (unsigned level = 0; level < JS_ANNOUNCE_LEVELS; level++)
		for (size_t n = 0; n < w->frames.count; n++)
			js_announce_frame(&w->code, &w->heap, &w->frames.items[n].js, level);
	for (size_t n = 0; n < w->frames.count; n++) {
		const struct walked_frame *frame = &w->frames.items[n];
		struct pd_generated_range *range = &stack->ranges.items[frame->run];

		if (frame->label) {
			named_frames_add(w->named,
					 (struct pd_function){ JS_DSO, frame->label, "", "" }, 0,
					 range->sp - 8);
		} else if (!js_name_frame(&w->code, &w->heap, &frame->js, range->sp - 8,
					  w->named)) {
			range->pc = range->fp = 0;
			stack->ranges.count = frame->run + 1;
			return;
		}
	}
}

bool js_walk_thread(struct js_walk *w, struct heap heap, uint64_t isolate,
		    const struct sampled_thread *thread, struct named_frames *named)
{
	w->heap = heap;
	w->thread = thread;
	w->named = named;
	w->frames.count = 0;
	w->builtins = view_word(heap.memory, isolate + heap.v8->version.builtins);
	w->entry_fp = view_word(heap.memory, isolate + heap.v8->version.entry_fp);
	if (!w->entry_fp)
		return !heap.memory->failed;
	js_code_cache_trim(&w->code);

	struct cursor c = first_frame(w, isolate);
	bool is_whole = walk(w, &c);

	if (!is_whole) {
		c.start = c.start ? c.start : c.at.sp;
		end_run(w, &c, (struct frame_registers){ .sp = w->entry_fp + 16 });
	}
	name_frames(w);
	named->stack.loop = heap.v8->text;
	return named->stack.frames.count || (is_whole && !w->frames.count);
}

void js_walk_free(struct js_walk *w)
{
	js_code_cache_free(&w->code);
	free(w->frames.items);
}
