/*
 * A run of Java frames ends at the call stub, through which C++ has called it.  That frame leads to
 * the anchor of the run before, if there is one.  The native frames between two runs are left to
 * pdhist, which is told where each run begins and ends.  On x86-64 and arm64 alike, a frame ends
 * with its caller's frame pointer and then the return address.
 */
#include "pdrecord/java/walk.h"

#include <stdlib.h>

#include "pdrecord/java/continuations.h"

enum { STEPS_MAX = 1 << 16, DEPTH_MAX = 1 << 14, RETRIES_MAX = 8 };

enum ending {
	GOES_ON,
	ENDS_WHOLE,
	ENDS_CUT,  /* the frames are right, but the rest are out of reach */
	ENDS_WRONG /* the last step could not be proved */
};

/* Where a walk is. */
struct cursor {
	struct frame_registers at;
	enum callee callee;
	uint64_t start;	  /* of the current run */
	bool is_anchored; /* the VM itself gave `at` */
};

uint64_t java_stack_word(struct java_walk *w, uint64_t address)
{
	return sampled_stack_word(w->thread, address, w->stack_base);
}

bool java_may_step(struct java_walk *w)
{
	w->steps_left -= w->steps_left > 0;
	return w->steps_left && w->frames.count < DEPTH_MAX;
}

static uint64_t slot_word(struct java_walk *w, uint64_t fp, int slot)
{
	return java_stack_word(w, fp + (uint64_t)(8 * (int64_t)slot));
}

/* A native method has no bytecode.  During a collection, JDK 8 keeps the bci itself. */
static int32_t bci_of(struct java_walk *w, uint64_t method, uint64_t bcp)
{
	uint64_t size, code = java_bytecode(w->memory, w->vm, method, &size);

	return w->memory->failed		   ? -1
	       : !size				   ? 0
	       : bcp - code <= size		   ? (int32_t)(bcp - code)
	       : w->vm->version == 8 && bcp < size ? (int32_t)bcp
						   : -1;
}

int32_t java_bci(struct java_walk *w, uint64_t fp, uint64_t bcp)
{
	uint64_t size, method = slot_word(w, fp, java_interpreter_slots(w->vm).method);
	uint64_t code = method ? java_bytecode(w->memory, w->vm, method, &size) : 0;
	bool is_within = method && !w->memory->failed && bcp - code < size;

	w->memory->failed = false;
	return is_within ? (int32_t)(bcp - code) : -1;
}

/* False if the anchor is empty.  Its pc may be left to be found below its sp. */
static bool take_anchor(struct java_walk *w, struct cursor *c, uint64_t anchor)
{
	struct frame_registers at = { jvm_get(w->memory, w->vm, JVM_ANCHOR_PC, anchor),
				      jvm_get(w->memory, w->vm, JVM_ANCHOR_SP, anchor),
				      jvm_get(w->memory, w->vm, JVM_ANCHOR_FP, anchor) };

	at.pc = at.pc ? at.pc : java_stack_word(w, at.sp - 8);
	*c = (struct cursor){ at, CALLEE_OTHER, at.sp, true };
	return at.sp;
}

static struct frame_registers caller_by_fp(struct java_walk *w, uint64_t fp)
{
	return sampled_caller(w->thread, fp, w->stack_base);
}

/* End the run at a frame that C has called.  Its anchor is where the VM keeps the run before. */
static enum ending leave_run(struct java_walk *w, struct cursor *c, uint64_t anchor)
{
	struct frame_registers native = caller_by_fp(w, c->at.fp);

	if (c->at.fp < c->at.sp || !native.pc || jvm_heap_of(w->vm, native.pc) ||
	    anchor < c->at.sp || anchor >= w->stack_base)
		return ENDS_WRONG;
	*PD_PUSH(w->named->stack.ranges) =
	    (struct pd_generated_range){ c->start, native.sp, native.pc, native.fp };
	if (!take_anchor(w, c, anchor))
		return ENDS_WHOLE;
	return c->at.sp >= native.sp ? GOES_ON : ENDS_WRONG;
}

static enum ending step_interpreted(struct java_walk *w, struct cursor *c, uint64_t bcp)
{
	struct interpreter_slots slots = java_interpreter_slots(w->vm);
	uint64_t fp = c->at.fp, method = slot_word(w, fp, slots.method),
		 sender_sp = slot_word(w, fp, slots.sender_sp);

	if (fp + (uint64_t)(8 * (int64_t)slots.bcp) < c->at.sp || !method || sender_sp <= fp)
		return ENDS_WRONG;
	*PD_PUSH(w->frames) =
	    (struct java_frame){ NULL, method, bcp ? bcp : slot_word(w, fp, slots.bcp), c->start };
	c->at = caller_by_fp(w, fp);
	c->at.sp = sender_sp;
	c->callee = CALLEE_JAVA;
	return GOES_ON;
}

/* A deoptimised frame returns to a stub of its method, and keeps its true pc within itself. */
static struct java_site *site_of(struct java_walk *w, const struct cursor *c)
{
	struct java_site *site = java_site_at(&w->code, w->memory, w->vm, c->at.pc, true);

	if (!site || site->kind != SITE_METHOD || site->is_call || !site->in_stubs ||
	    !java_site_holds(w->memory, w->vm, site))
		return site;

	struct java_site *original =
	    java_site_at(&w->code, w->memory, w->vm,
			 java_stack_word(w, c->at.sp + (uint64_t)site->original_pc), true);

	return original && original->blob == site->blob ? original : site;
}

static enum ending step_over_barrier(struct java_walk *w, struct cursor *c)
{
	if (w->may_be_freezing)
		return ENDS_CUT;
	c->at = java_add_frozen_frames(w, c->at.sp, c->start);
	return c->at.pc ? GOES_ON : ENDS_CUT;
}

static enum ending step_generated(struct java_walk *w, struct cursor *c)
{
	struct java_site *site = site_of(w, c);

	if (!site)
		return ENDS_WRONG;
	if (site->kind == SITE_CONTINUATION && c->callee == CALLEE_JAVA)
		return step_over_barrier(w, c);
	*PD_PUSH(w->frames) = (struct java_frame){ site, .anchor = c->start };
	if (!site->is_call && !c->is_anchored) {
		if ((c->callee == CALLEE_JAVA && site->kind == SITE_METHOD && !site->is_native) ||
		    !java_follows_call(w, c->at.pc))
			return ENDS_WRONG;
		c->at.sp += site->kind == SITE_METHOD ? java_popped_at(w, c->at.pc) : 0;
	}
	if (site->kind == SITE_UPCALL)
		return jvm_has(w->vm, JVM_UPCALL_ANCHOR)
			   ? leave_run(w, c,
				       c->at.sp +
					   jvm_get(w->memory, w->vm, JVM_UPCALL_DATA, site->blob) +
					   w->vm->at[JVM_UPCALL_ANCHOR])
			   : ENDS_CUT;
	if (!site->frame_size && c->at.fp < c->at.sp)
		return ENDS_WRONG;
	c->at = site->frame_size ? caller_by_fp(w, c->at.sp + site->frame_size - 16)
				 : java_caller_of_stub(w, c->at.fp);
	c->callee = site->kind == SITE_METHOD ? CALLEE_JAVA : CALLEE_OTHER;
	return GOES_ON;
}

static enum ending walk(struct java_walk *w, struct cursor *c, uint64_t bcp)
{
	enum ending ending = GOES_ON;

	for (; ending == GOES_ON; bcp = 0) {
		bool was_anchored = c->is_anchored;

		if (!java_may_step(w))
			return w->steps_left ? ENDS_CUT : ENDS_WRONG;
		if (c->at.pc == w->vm->call_stub_return) {
			ending = leave_run(
			    w, c,
			    java_stack_word(w, c->at.fp + 8 * w->vm->at[JVM_WRAPPER_SLOT]) +
				w->vm->at[JVM_WRAPPER_ANCHOR]);
			continue;
		}
		ending = java_is_interpreter(w, c->at.pc) ? step_interpreted(w, c, bcp)
							  : step_generated(w, c);
		c->is_anchored &= !was_anchored;
	}
	return ending;
}

/*
 * Check all the cached sites at once.  False if any was stale, so that the walk must be made again.
 */
static bool sites_hold(struct java_walk *w)
{
	bool all_hold = true;

	for (size_t n = 0; n < w->frames.count; n++)
		if (w->frames.items[n].site)
			java_site_announce(w->memory, w->vm, w->frames.items[n].site);
		else
			view_announce(w->memory, w->frames.items[n].method, 8);
	for (size_t n = 0; n < w->frames.count; n++)
		all_hold &= !w->frames.items[n].site ||
			    java_site_holds(w->memory, w->vm, w->frames.items[n].site);
	return all_hold;
}

/* False if there are no frames, or an interpreted one turns out to be none. */
static bool name_frames(struct java_walk *w)
{
	if (!w->frames.count)
		return false;

	const struct java_frame *end = w->frames.items + w->frames.count, *f;

	w->interpreted.count = 0;
	for (f = w->frames.items; f < end; f++)
		if (!f->site)
			*PD_PUSH(w->interpreted) = (struct java_scope){ f->method, 0 };
	java_announce_methods(w->memory, w->vm, w->interpreted.items, w->interpreted.count);
	for (f = w->frames.items; f < end && !w->memory->failed; f++) {
		int32_t bci = f->site ? 0 : bci_of(w, f->method, f->bcp);

		if (bci < 0)
			return false;
		if (f->site)
			named_frames_append(w->named, &f->site->frames, f->anchor);
		else
			java_name_scope(w->memory, w->vm, (struct java_scope){ f->method, bci },
					f->anchor, &w->code.texts, w->named);
	}
	return !w->memory->failed;
}

static void begin(struct java_walk *w, struct java_site *top, uint64_t start)
{
	named_frames_clear(w->named);
	w->memory->failed = false;
	w->frames.count = 0;
	if (top)
		*PD_PUSH(w->frames) = (struct java_frame){ top, .anchor = start };
}

/* A run that has no end tells pdhist to cut the stack there. */
static void cut_run(struct java_walk *w, uint64_t start)
{
	*PD_PUSH(w->named->stack.ranges) =
	    (struct pd_generated_range){ start, w->stack_base, 0, 0 };
}

/* Only a walk that began at the VM's own anchor may keep its frames if a later step fails. */
static bool try_walk(struct java_walk *w, struct java_site *top, struct cursor first, uint64_t bcp)
{
	for (unsigned tries = 0; tries < RETRIES_MAX; tries++) {
		struct cursor c = first;

		begin(w, top, c.start);

		enum ending ending = walk(w, &c, bcp);

		if (!sites_hold(w))
			continue;
		if (ending == ENDS_WRONG && !first.is_anchored)
			break;
		if (ending == ENDS_WRONG && w->frames.count)
			w->frames.count--; /* it was not proved by a return to its caller */
		if (ending != ENDS_WHOLE)
			cut_run(w, c.start);
		if (name_frames(w))
			return true;
		break;
	}
	begin(w, NULL, 0);
	return false;
}

bool java_try_caller(struct java_walk *w, struct java_site *top, uint64_t start,
		     struct frame_registers caller, enum callee callee)
{
	return jvm_heap_of(w->vm, caller.pc) &&
	       try_walk(w, top, (struct cursor){ caller, callee, start, false }, 0);
}

bool java_try_interpreted(struct java_walk *w, struct frame_registers at, uint64_t bcp)
{
	return try_walk(w, NULL, (struct cursor){ at, CALLEE_OTHER, at.sp, false }, bcp);
}

/* A site from the cache may be stale, and is then made anew. */
static struct java_site *interrupted_site(struct java_walk *w, uint64_t pc)
{
	struct java_site *site = java_site_at(&w->code, w->memory, w->vm, pc, false);

	return !site || java_site_holds(w->memory, w->vm, site)
		   ? site
		   : java_site_at(&w->code, w->memory, w->vm, pc, false);
}

void java_walk_thread(struct java_walk *w, const struct jvm *vm,
		      const struct sampled_thread *thread, uint64_t java_thread,
		      struct named_frames *named)
{
	uint64_t sp = thread->registers[REGISTER_SP], pc = thread->registers[REGISTER_PC];
	struct cursor c;

	w->vm = vm;
	w->thread = thread;
	w->memory = thread->memory;
	w->named = named;
	w->java_thread = java_thread;
	w->stack_base = jvm_get(w->memory, vm, JVM_THREAD_STACK_BASE, java_thread);
	w->interpreter_size = jvm_get(w->memory, vm, JVM_QUEUE_SIZE, vm->interpreter_queue);
	w->steps_left = STEPS_MAX;
	code_cache_trim(&w->code);

	bool has_anchor = take_anchor(w, &c, java_thread + vm->at[JVM_THREAD_ANCHOR]);

	uint64_t state = jvm_get(w->memory, vm, JVM_THREAD_STATE, java_thread);

	w->may_be_freezing =
	    has_anchor && state != vm->at[JVM_STATE_NATIVE] && state != vm->at[JVM_STATE_BLOCKED];
	if (has_anchor && c.at.sp >= sp && try_walk(w, NULL, c, 0))
		return;
	if (!jvm_heap_of(vm, pc)) {
		if (!has_anchor)
			java_guess_callers(w, NULL);
		return;
	}

	struct java_site *top = interrupted_site(w, pc);

	w->may_be_freezing |= top && top->is_native;
	if (!top || java_guess_callers(w, top))
		return;
	begin(w, top, sp);
	cut_run(w, sp);
	name_frames(w);
}

void java_walk_free(struct java_walk *w)
{
	code_cache_free(&w->code);
	free(w->frames.items);
	free(w->interpreted.items);
}
