/* A thread's frames, found through the states that the interpreters keep of it. */
#include "pdrecord/python/python.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
	FRAMES_MAX = 1 << 14, /* more than a record has room for */
	STEPS_MAX = 1 << 16,  /* along all chains together, which may be loops */
	DESCRIPTOR_SIZE = 2048,
	PAGE = 4096,
	POINTER_TAGS = 7, /* from 3.14, a frame's reference to its code has some */
};

struct walk {
	struct view *view;
	const struct py_layout *layout;
	struct py_thread *thread;
	struct py_stack *stack;
	size_t steps;
};

static uint64_t field(const struct walk *w, uint64_t object, enum py_field which)
{
	return view_word(w->view, object + w->layout->at[which]);
}

static bool may_visit(struct walk *w, uint64_t object)
{
	w->view->failed |= ++w->steps > STEPS_MAX;
	return object && !w->view->failed && !w->stack->cut;
}

/* Links that lie close together mostly go on so, to the end of the page at least. */
static uint64_t follow(const struct walk *w, uint64_t object, enum py_field link)
{
	uint64_t next = field(w, object, link);

	if (next / VIEW_BLOCK == object / VIEW_BLOCK)
		return next;
	if (object - next < PAGE)
		view_announce(w->view, next - next % PAGE, next % PAGE + 1);
	else if (next - object < PAGE)
		view_announce(w->view, next, PAGE - next % PAGE);
	return next;
}

/* Gives the frame's caller. */
static uint64_t add_frame(struct walk *w, uint64_t frame, uint64_t anchor)
{
	const struct py_layout *l = w->layout;
	uint64_t instruction = frame + l->at[FRAME_INSTRUCTION];
	struct py_frame found = { .anchor = anchor, .order = (uint32_t)w->stack->frames.count };

	found.code = field(w, frame, FRAME_CODE) & ~(uint64_t)POINTER_TAGS;
	found.instruction = l->at[CODE_INSTRUCTIONS] ? view_word(w->view, instruction)
						     : (uint64_t)view_int(w->view, instruction);
	if (l->at[FRAME_COPY])
		found.copy = (uint32_t)view_int(w->view, frame + l->at[FRAME_COPY]);
	*PD_PUSH(w->stack->frames) = found;
	w->stack->cut = w->stack->frames.count == FRAMES_MAX;
	return follow(w, frame, FRAME_PREVIOUS);
}

/* The chain ends in one within the state, whose own link 3.10 leaves unset. */
static size_t count_cframes(struct walk *w, uint64_t state, uint64_t cframe)
{
	size_t count = 0;

	for (; cframe != state + w->layout->at[STATE_ROOT] && may_visit(w, cframe); count++)
		cframe = follow(w, cframe, CFRAME_PREVIOUS);
	return count;
}

/*
 * Up to 3.10 each frame has a loop to itself, which in 3.10 has a cframe.  The innermost of either
 * may lack the other, so they are paired from the outside.
 */
static void walk_single(struct walk *w, uint64_t state)
{
	struct py_stack *s = w->stack;
	uint64_t cframe = w->layout->at[STATE_CFRAME] ? field(w, state, STATE_CFRAME) : 0;
	size_t first = s->frames.count, loops = cframe ? count_cframes(w, state, cframe) : 0;

	for (uint64_t frame = field(w, state, STATE_FRAME); may_visit(w, frame);)
		frame = add_frame(w, frame, 0);
	for (size_t n = first; loops && n < s->frames.count; n++) {
		for (; !s->cut && loops > s->frames.count - n; loops--)
			cframe = field(w, cframe, CFRAME_PREVIOUS);
		s->frames.items[n].anchor = cframe;
		if (s->cut && --loops)
			cframe = field(w, cframe, CFRAME_PREVIOUS);
	}
}

/* In 3.11 a loop runs those from its cframe's current frame to that of the cframe before. */
static void walk_cframes(struct walk *w, uint64_t state)
{
	uint64_t cframe = field(w, state, STATE_CFRAME), frame = field(w, cframe, CFRAME_FRAME);

	for (uint64_t outer; may_visit(w, cframe); cframe = outer) {
		outer = follow(w, cframe, CFRAME_PREVIOUS);

		uint64_t end = outer ? field(w, outer, CFRAME_FRAME) : 0;

		while (frame != end && may_visit(w, frame))
			frame = add_frame(w, frame, outer ? cframe : w->thread->sp);
		w->view->failed |= frame != end && !w->stack->cut;
	}
}

/* From 3.12 a loop's frames are followed by one that it keeps on the C stack. */
static void walk_entries(struct walk *w, uint64_t state)
{
	struct py_stack *s = w->stack;
	uint64_t frame = w->layout->at[STATE_CFRAME]
			     ? field(w, field(w, state, STATE_CFRAME), CFRAME_FRAME)
			     : field(w, state, STATE_FRAME);
	uint64_t entry = w->thread->sp;

	for (size_t anchored = s->frames.count; may_visit(w, frame);) {
		unsigned char owner;

		view_read(w->view, frame + w->layout->at[FRAME_OWNER], &owner, sizeof(owner));
		if (owner < PY_OWNER_ENTRY) {
			frame = add_frame(w, frame, entry);
			continue;
		}
		for (entry = frame; anchored < s->frames.count; anchored++)
			s->frames.items[anchored].anchor = entry;
		frame = field(w, frame, FRAME_PREVIOUS);
	}
}

/* True if the state is the thread's, and has frames. */
static bool walk_state(struct walk *w, uint64_t state)
{
	size_t before = w->stack->frames.count;

	if (w->thread->descriptor
		? w->thread->descriptor - field(w, state, STATE_PTHREAD) >= DESCRIPTOR_SIZE
		: !w->layout->at[STATE_TID] || field(w, state, STATE_TID) != w->thread->tid)
		return false;
	if (w->layout->at[FRAME_OWNER])
		walk_entries(w, state);
	else if (w->layout->at[CFRAME_FRAME])
		walk_cframes(w, state);
	else
		walk_single(w, state);
	return w->stack->frames.count > before;
}

static int compare_depths(const void *left, const void *right)
{
	const struct py_frame *a = left, *b = right;

	return a->anchor != b->anchor ? PD_COMPARE(a->anchor, b->anchor)
				      : PD_COMPARE(a->order, b->order);
}

/* A thread that has called into another interpreter has frames in both. */
static void walk_all(struct walk *w, uint64_t interpreter)
{
	size_t found = 0;

	for (; may_visit(w, interpreter); interpreter = field(w, interpreter, INTERPRETER_NEXT)) {
		uint64_t state = field(w, interpreter, INTERPRETER_THREADS);

		while (may_visit(w, state) && !walk_state(w, state))
			state = field(w, state, STATE_NEXT);
		found += state != 0;
		w->thread->state = state;
	}
	if (found > 1 && w->stack->frames.count)
		qsort(w->stack->frames.items, w->stack->frames.count, sizeof(struct py_frame),
		      compare_depths);
}

void py_find_frames(struct view *v, const struct py_image *image, struct py_thread *thread,
		    struct py_stack *stack)
{
	struct walk w = { .view = v, .layout = &image->layout, .thread = thread, .stack = stack };
	uint64_t interpreter = field(&w, image->runtime, RUNTIME_INTERPRETERS);

	stack->frames.count = 0;
	stack->cut = false;
	if (!interpreter)
		return;
	/* A state that has been freed had no frames left. */
	if (thread->state && !field(&w, interpreter, INTERPRETER_NEXT) &&
	    field(&w, thread->state, STATE_INTERPRETER) == interpreter &&
	    walk_state(&w, thread->state) && !v->failed)
		return;
	stack->frames.count = 0;
	stack->cut = v->failed = false;
	walk_all(&w, interpreter);
}
